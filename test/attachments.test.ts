import { describe, expect, onTestFinished, test } from "vitest";
import { CONVENTIONS } from "../src/agents/traits.ts";
import { assemble } from "../src/engine/assemble.ts";
import { lazyEngine } from "../src/engine/open-engine.ts";
import { appCaller } from "../src/engine/reach/caller.ts";
import { readRequest, wireCodecFor } from "../src/formats/index.ts";
import { readRefusal } from "../src/formats/shared/refusals.ts";
import { learnFromRefusal } from "../src/serve/relay/learn-from-refusal.ts";
import { Agent, EAGER } from "./support/agent.ts";
import { bash, output, placeholdersOf, png, prose, summaryOf } from "./support/payloads.ts";
import { CONVERSE, FORMATS } from "./support/wires.ts";

const base64 = (label, bytes = 400_000) => Buffer.alloc(bytes, label).toString("base64");
const IMAGE = png(1280, 800);
const [PDF, SOUND, FILM] = ["%PDF", "sound", "film"].map((label) => base64(label));
const ADDRESS = "https://files.example/attached";
const TEXT = prose("contract", 60);

const textDocument = (data, more = {}) => ({
  type: "document",
  source: { type: "text", media_type: "text/plain", data },
  ...more,
});
const inline = (mimeType, data) => ({ inlineData: { mimeType, data } });
const chatImage = (data) => ({ type: "image_url", image_url: { url: `data:image/png;base64,${data}` } });
const pdfUrl = `data:application/pdf;base64,${PDF}`;

/** Each is a format, a kind of media, whether a recall can show it there, and its block. */
const KINDS = [
  ["anthropic", "an image", true, { type: "image", source: { type: "base64", media_type: "image/png", data: IMAGE } }],
  [
    "anthropic",
    "a PDF",
    true,
    { type: "document", source: { type: "base64", media_type: "application/pdf", data: PDF } },
  ],
  ["anthropic", "a text", true, textDocument(TEXT)],
  ["anthropic", "an image by URL", false, { type: "image", source: { type: "url", url: ADDRESS } }],
  ["anthropic", "a file id", false, { type: "document", source: { type: "file", file_id: "file_1" } }],
  ["anthropic", "an upload", false, { type: "container_upload", file_id: "file_1" }],
  ["openai-chat", "an image", true, chatImage(IMAGE)],
  ["openai-chat", "a PDF", false, { type: "file", file: { filename: "a.pdf", file_data: pdfUrl } }],
  ["openai-chat", "audio", false, { type: "input_audio", input_audio: { format: "wav", data: SOUND } }],
  ["openai-responses", "a PDF", true, { type: "input_file", filename: "a.pdf", file_data: pdfUrl }],
  ["openai-responses", "a file id", false, { type: "input_file", file_id: "file_1" }],
  ["gemini", "an image", true, inline("image/png", IMAGE)],
  ["gemini", "an image that no result may hold", false, inline("image/heic", IMAGE)],
  ["gemini", "a text in base64", false, inline("text/plain", btoa(TEXT))],
  ["gemini", "a video", false, { ...inline("video/mp4", FILM), videoMetadata: { fps: 2 } }],
  ["gemini", "a video by address", false, { fileData: { mimeType: "video/mp4", fileUri: ADDRESS } }],
];

const holds = (view, value) => JSON.stringify(view.request).includes(JSON.stringify(value).slice(1, -1));

function attach(agent, ...blocks) {
  const type = agent.format === "openai-responses" ? "input_text" : "text";
  const text = `Use this, number ${agent.items.length}.`;
  agent.items.push(
    agent.format === "gemini"
      ? { role: "user", parts: [...blocks, { text }] }
      : { role: "user", content: [...blocks, { type, text }] },
  );
  return agent;
}

async function startWith(block, options = {}) {
  const agent = await Agent.start({ config: { eviction: EAGER }, ...options });
  return attach(agent.reply({ text: "Show me." }), block);
}

/** The user makes this many further requests, each of which takes one call. */
async function ask(agent, requests) {
  for (let count = 0; count < requests; count++)
    await agent.reply({ text: "Done." }).say(`Next: ${agent.serial}.`).work(1);
  return agent.send();
}

describe.each(KINDS)("in %s, %s", (format, _, isRecallable, block) => {
  test(`stays through its request and three more, and then ${isRecallable ? "leaves" : "for good"}`, async () => {
    const agent = await (await startWith(block, { format })).work(6);
    await ask(agent, 3);
    expect([agent.cuts.length > 0, agent.views.every((view) => holds(view, block))]).toEqual([true, true]);
    expect(holds(await ask(agent, 1), block)).toBe(!isRecallable);
  });

  test("follows the summary through compactions, and the views extend each other", async () => {
    const agent = await startWith(block, { format, config: {} });
    for (let round = 0; round < 2; round++) {
      const compacted = await agent.pad(30).compress();
      const next = await agent.pad(1).send();
      expect([compacted.stats.cut, holds(compacted, block), agent.extends(next, compacted)]).toEqual([
        "compact",
        true,
        true,
      ]);
    }
    await ask(agent, 4);
    expect(holds(await agent.pad(30).compress(), block)).toBe(!isRecallable);
  });
});

test.each([
  ...FORMATS.map((format) => [format, "some-model"]),
  ...["anthropic.claude-opus-5-5", "amazon.nova-pro-v1:0", "meta.llama4"].map((model) => [CONVERSE, model]),
])("what %s counts on a recall to show to %s, its answer holds", (format, model) => {
  const { recallMedia } = readRequest(format, { model, messages: [], input: [], contents: [] });
  const types = ["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf", "audio/wav", "video/mp4"];
  const isShown = (mediaType) => {
    const answer = {
      id: '[0,"session_recall","call_1"]',
      text: "it",
      isError: false,
      media: { mediaType, data: IMAGE },
    };
    return JSON.stringify(wireCodecFor(format).rounds.withAnswers([answer], [], model)).includes(IMAGE);
  };
  expect(types.filter((type) => recallMedia?.test(type))).toEqual(types.filter(isShown));
});

describe("after a summary", () => {
  test("an attachment that has grown old leaves for a placeholder whose handle recalls it", async () => {
    const agent = await startWith(textDocument(TEXT));
    await agent.pad(30).compress();
    const view = await ask(agent, 4);
    const [, handle] = /attachment .* session_recall (\w+)/.exec(placeholdersOf(view).join("\n"));
    expect([holds(view, TEXT), (await agent.lean.recall({ handle })).text]).toEqual([false, TEXT]);
  });

  test("attachments bring no further cache marks", async () => {
    const marked = ["a", "b"].map((name) => textDocument(prose(name, 60), { cache_control: { type: "ephemeral" } }));
    const agent = attach((await Agent.start()).reply({ text: "Show me." }), ...marked);
    const { content } = (await agent.pad(30).compress()).request.messages[0];
    expect(content.map((block) => Boolean(block.cache_control))).toEqual([false, false, false, false, true]);
  });

  test("an attachment stays though the result that stood beside it is gone", async () => {
    const agent = (await Agent.start()).pad(1);
    agent.items.at(-1).content.push(textDocument(TEXT), { type: "text", text: "Stop, and follow this." });
    expect(holds(await agent.pad(30).compress(), TEXT)).toBe(true);
  });

  test("an attachment stays where the client drops older messages", async () => {
    const agent = await Agent.start({ sessionId: "sliding" });
    await agent.work(5);
    agent.items.splice(1, 2);
    await attach(agent.reply({ text: "Show me." }), textDocument(TEXT))
      .pad(30)
      .compress();
    agent.pad(2).items.splice(1, 2);
    const view = await agent.send();
    expect([view.stats.cut, Boolean(summaryOf(view)), holds(view, TEXT)]).toEqual(["none", true, true]);
  });

  test("the view's size counts it", async () => {
    const sizes = [];
    for (const text of ["short", output("contract", 9000)])
      sizes.push((await (await startWith(textDocument(text))).pad(30).compress()).stats.tokensAfter);
    expect(sizes[1] - sizes[0]).toBeGreaterThan(8000);
  });
});

describe("a tool's media in the user's role", () => {
  const words = (text) => ({ type: "text", text });
  const bridge = { role: "assistant", content: "I have processed the tool results." };

  test.each([
    ["with no words", [], []],
    ["under a caption", [], [words("Attached image(s) from tool result:")]],
    ["after a reply that the provider needs", [bridge], [words("Attached image(s) from tool result:")]],
    ["under a caption that is not known", [], [words("Bildschirmfoto:")]],
  ])("%s is evicted, and does not close the user's request", async (_, between, caption) => {
    const agent = await startWith(chatImage(IMAGE), { format: "openai-chat" });
    for (let shot = 0; shot < 8; shot++) {
      await agent.turn({ calls: [bash("shot", "ok")] });
      agent.items.push(...between, { role: "user", content: [...caption, chatImage(png(900 + shot, 600))] });
    }
    const view = await agent.send();
    expect([holds(view, IMAGE), holds(view, png(900, 600))]).toEqual([true, false]);
  });

  test("is not confused with a request that speaks of a tool", async () => {
    const agent = (await Agent.start({ format: "openai-chat", config: { eviction: EAGER } })).pad(1);
    await agent.reply({ text: "Done." }).say("This came from the admin tool.", IMAGE).work(6);
    expect(holds(await agent.send(), IMAGE)).toBe(true);
  });
});

describe("limits", () => {
  const SMALL = { compression: { threshold_tokens: 30_000 } };
  const film = (label, bytes) => inline("video/mp4", base64(label, bytes));

  test("the threshold takes the oldest attachments, in few cuts", async () => {
    const agent = await Agent.start({ format: "gemini", config: SMALL });
    const texts = Array.from({ length: 30 }, (_, index) => inline("text/plain", btoa(output(`paper ${index}`, 2000))));
    for (const text of texts) await attach(agent.reply({ text: "Read." }), text).send();
    const held = texts.map((text) => holds(agent.views.at(-1), text));
    expect(held).toEqual(held.toSorted());
    expect(held.filter(Boolean).length).toBeGreaterThan(7);
    expect(Math.max(...agent.views.map(({ stats }) => stats.tokensAfter))).toBeLessThan(30_000);
    expect(agent.cuts.length).toBeLessThan(8);
  });

  test.each([
    [15_000, true],
    [20_000, true],
    [28_000, false],
    [40_000, false],
  ])("an attachment of %d tokens under a threshold of 30,000 stays: %s", async (tokens, stays) => {
    for (const more of [{}, { citations: { enabled: true } }]) {
      const text = output("contract", tokens);
      const agent = await (await startWith(textDocument(text, more), { config: SMALL })).work(40, { tokens: 600 });
      const view = await agent.send();
      expect([holds(view, text), view.stats.tokensAfter < 30_000]).toEqual([stays, true]);
      expect(agent.cuts.length).toBeLessThan(9);
    }
  });

  test("one large result does not push an attachment out", async () => {
    const agent = await startWith(textDocument(output("contract", 9000)), { config: SMALL });
    await (await agent.work(2)).work(1, { tokens: 40_000 });
    await agent.work(3);
    expect(agent.views.every((view) => holds(view, output("contract", 9000)))).toBe(true);
  });

  test.each([
    [{ view_images: 8 }, 4],
    [{ view_mb: 1 }, 3],
  ])("under %j, tools' images go first", async (limits, cuts) => {
    const agent = await Agent.start({ config: { limits, eviction: { min_age_turns: 100 } } });
    agent.reply({ text: "Show me." }).say("Like this.", IMAGE);
    for (let shot = 0; shot < 24; shot++)
      await agent.turn({ calls: [bash("shot", "ok", { image: png(900 + shot, 600, 90_000) })] });
    expect([agent.views.every((view) => holds(view, IMAGE)), agent.cuts.length]).toEqual([true, cuts]);
  });

  test("bytes take the oldest attachments, and the placeholder offers no recall that would fail", async () => {
    const agent = await Agent.start({ format: "gemini", config: { limits: { view_mb: 1 } } });
    const films = Array.from({ length: 20 }, (_, index) => film(`film ${index}`, 70_000));
    for (const one of films) await attach(agent.reply({ text: "Seen." }), one).send();
    const view = agent.views.at(-1);
    const held = films.map((one) => holds(view, one));
    expect([held, held[0], held.at(-7), agent.cuts.length]).toEqual([held.toSorted(), false, true, 3]);
    expect(placeholdersOf(view)[0]).toMatch(/ · id r_\w+ · only the user can attach it again]/);
  });

  test("an inline video of 15 MB makes no cut", async () => {
    const agent = await (await startWith(film("film", 15e6), { format: "gemini", config: {} })).work(2);
    expect([agent.cuts, agent.views.at(-1).stats.tokensAfter < 10_000]).toEqual([[], true]);
  });

  test("a refusal that names a limit in bytes teaches it at once", () => {
    const refusal = readRefusal("Request payload size exceeds the limit: 20971520 bytes.", 400);
    const { sizeLimits } = learnFromRefusal(refusal, { view: { stats: {} }, load: { bytes: 80e6 } });
    expect(sizeLimits.bytes).toBeLessThan(20e6);
  });
});

describe("by the way in", () => {
  const RECALL = ["session_search", "session_recall"].map((name) => ({ name }));

  function open() {
    const engine = lazyEngine({ store: ":memory:", config: { eviction: EAGER } }, CONVENTIONS);
    onTestFinished(engine.close);
    return async (format, request, call = {}) =>
      (await assemble(engine, { format, request, caller: appCaller(), kind: "main", wayIn: "framework", ...call }))
        .view;
  }

  /** A chat that opens with this block, and goes on for so many questions. */
  function chat(format, block, questions, tools = []) {
    const say = (isUser, ...content) =>
      format === "langchain"
        ? { type: isUser ? "human" : "ai", content }
        : { role: isUser ? "user" : "assistant", content };
    const list = [say(true, block, { type: "text", text: "Read this." })];
    for (let question = 0; question < questions; question++)
      list.push(
        say(false, { type: "text", text: prose(question, 80) }),
        say(true, { type: "text", text: `And ${question}?` }),
      );
    return { model: "claude-sonnet-4-6", tools, [format === "ai-sdk" ? "prompt" : "messages"]: list };
  }

  test.each([
    ["anthropic", true, textDocument(TEXT)],
    ["openai-chat", false, { type: "video_url", video_url: { url: `data:video/mp4;base64,${FILM}` } }],
    ["ai-sdk", true, { type: "file", mediaType: "image/png", data: IMAGE }],
    ["ai-sdk", true, { type: "file", mediaType: "text/plain", data: { type: "text", text: TEXT } }],
    ["ai-sdk", false, { type: "file", mediaType: "image/png", data: new URL(ADDRESS) }],
    ["ai-sdk", false, { type: "file", mediaType: "audio/wav", data: SOUND }],
    ["langchain", true, chatImage(IMAGE)],
    ["langchain", true, { type: "text-plain", text: TEXT }],
    ["langchain", false, { type: "file", mimeType: "application/pdf", data: PDF }],
    ["langchain", false, { type: "media", mimeType: "video/mp4", fileUri: ADDRESS }],
  ])("in %s, an old attachment leaves only where a recall shows it (%#)", async (format, isRecallable, block) => {
    for (const kind of ["main", "compress"]) {
      const without = await open()(format, chat(format, block, 40), { kind });
      expect([holds(without, block), holds(without, "session_recall")]).toEqual([true, false]);
      expect(kind === "main" || Boolean(summaryOf(without))).toBe(true);
      expect(holds(await open()(format, chat(format, block, 40, RECALL), { kind }), block)).toBe(!isRecallable);
    }
  });

  test("an image stays where the host shows only the text of a recall", async () => {
    const request = chat("openai-chat", chatImage(IMAGE), 8, RECALL);
    expect(holds(await open()("openai-chat", request, { recallsTextOnly: true }), IMAGE)).toBe(true);
  });

  const relay = (request, more = {}) => ({
    wayIn: "relay",
    addsTools: {},
    conversation: readRequest("anthropic", request),
    ...more,
  });

  test("a PDF stays where the recall tools are the agent's own, over MCP", async () => {
    const [, , , pdf] = KINDS[1];
    const [overMcp, added] = [RECALL, [{ name: "Bash" }]].map((tools) => chat("anthropic", pdf, 8, tools));
    expect(holds(await open()("anthropic", overMcp, relay(overMcp)), PDF)).toBe(true);
    expect(holds(await open()("anthropic", added, relay(added)), PDF)).toBe(false);
  });

  test("a refusal that the estimate cannot explain takes out what has no known size", async () => {
    const linked = { type: "document", source: { type: "url", url: ADDRESS } };
    const request = chat("anthropic", linked, 2);
    const view = await open()("anthropic", request, relay(request, { correction: { window: 200_000 } }));
    expect(holds(view, linked)).toBe(false);
  });
});
