import { writeFileSync } from "node:fs";
import { ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
import { expect, test } from "vitest";
import { readLogFile } from "../../src/agents/logs/read-log.ts";
import { buildTranscript } from "../../src/core/transcript/build-transcript.ts";
import { codecFor, readRequest, wireCodecFor } from "../../src/formats/index.ts";
import { Agent, EAGER } from "../support/agent.ts";
import { bedrockClient, withBytes } from "../support/converse-sdk.ts";
import { handlesIn, output, png, textOf } from "../support/payloads.ts";
import { startProvider } from "../support/provider.ts";
import { history } from "../support/proxy.ts";
import { scratchFile } from "../support/scratch-home.ts";
import { CONVERSE, POINT, WIRES } from "../support/wires.ts";

const [format, wire, modelId] = [CONVERSE, WIRES[CONVERSE], "us.anthropic.claude-sonnet-4-6"];
const [IMAGE, NOTES] = [png(1280, 720), output("notes", 600, "zanzibar")];
const ROWS = { rows: output("row", 2000, "timbuktu").split("\n") };
const HOUR = { cachePoint: { type: "default", ttl: "1h" } };

const file = (kind, type, bytes, more) => ({ [kind]: { format: type, source: { bytes }, ...more } });
const user = (...content) => ({ role: "user", content });
const assistant = (...content) => ({ role: "assistant", content });
const call = (toolUseId) => ({ toolUse: { toolUseId, name: "Bash", input: { command: "ls" } } });
const start = (options) => Agent.start({ format, model: modelId, sessionId: "s", ...options });
const nodesOf = (messages) => buildTranscript(readRequest(format, { messages })).messages.map(({ node }) => node);

const EVERY_BLOCK = [
  user(
    file("image", "png", IMAGE),
    file("document", "md", btoa(NOTES), { name: "notes" }),
    file("document", "docx", btoa("PK"), { name: "sheet" }),
    { video: { format: "mp4", source: { s3Location: { uri: "s3://films/one.mp4" } } } },
    file("audio", "mp3", btoa("sound")),
    { guardContent: { text: { text: "Never touch the vault." } } },
    { text: "Fix the build." },
    { newKind: { kept: true } },
  ),
  assistant({ reasoningContent: { redactedContent: btoa("sealed") } }, call("a")),
  user({
    toolResult: { toolUseId: "a", content: [{ json: ROWS }, file("image", "png", png(900, 900)), { text: "End." }] },
  }),
];

test("a message is one node with bytes or base64, and with or without its cache point", () => {
  const marked = EVERY_BLOCK.map(({ role, content }) => ({ role, content: content.toSpliced(1, 0, POINT) }));
  expect(nodesOf(withBytes(marked))).toEqual(nodesOf(EVERY_BLOCK));
  expect(nodesOf([user(file("image", "png", Buffer.from(`x${atob(IMAGE)}`, "latin1").subarray(1)))])).toEqual(
    nodesOf([user(file("image", "png", IMAGE))]),
  );
  expect(nodesOf([user(file("image", "png", png(9, 9)))])).not.toEqual(nodesOf([user(file("image", "png", IMAGE))]));
});

test("AWS's SDK sends a view with the caller's own bytes, and the store has the wire's form", async () => {
  const [{ lean }, provider] = [await start({ config: { eviction: EAGER } }), await startProvider()];
  const { model: _, messages, ...rest } = history(format, 6);
  const additionalModelRequestFields = { mcp_servers: [{ authorization_token: "dummy-secret" }] };
  const toolConfig = { tools: [...rest.toolConfig.tools, ...lean.tools(format)] };
  const request = withBytes({
    ...rest,
    modelId,
    toolConfig,
    additionalModelRequestFields,
    messages: [...EVERY_BLOCK, ...messages.slice(1)],
  });
  const view = await lean.assemble({ format, request, sessionId: "s" });
  expect(view.request.messages[0]).toBe(request.messages[0]);
  const evicted = { text: expect.stringContaining("[evicted: ") };
  expect(view.request.messages[2].content[0].toolResult.content).toEqual([evicted, evicted]);

  // The SDK has no way to write a block that it does not know.
  const sent = {
    ...view.request,
    messages: view.request.messages.with(0, user(...request.messages[0].content.slice(0, -1))),
  };
  await lean.observe(view, await bedrockClient(provider.url, { fetch }).send(new ConverseCommand(sent)));
  expect(await lean.stats()).toMatchObject({
    billed: { replies: 1, promptTokens: provider.billed[0].tokens },
    unpriced: [],
  });

  const [json, image] = await Promise.all(
    handlesIn(textOf(view))
      .slice(0, 2)
      .map((handle) => lean.recall({ handle })),
  );
  expect([json.text, image.media.data]).toEqual([`${JSON.stringify(ROWS)}\nEnd.`, png(900, 900)]);
  expect((await lean.search({ query: "zanzibar" }))[0].snippet).toContain("zanzibar");
  const exported = await lean.export({ sessionId: "s" });
  const stored = exported
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === "message");
  expect(stored.slice(0, 3).flatMap(({ items }) => items)).toEqual(EVERY_BLOCK);
  expect(exported).not.toContain("dummy-secret");
});

test("a summary has the guarded words, the attachments that stay, and the cache point of what it replaces", async () => {
  const { lean } = await start();
  const { model: _, messages, ...rest } = history(format, 30);
  const [opening, ...more] = EVERY_BLOCK;
  const request = withBytes({
    ...rest,
    system: [{ text: "Work." }],
    modelId,
    messages: [user(...opening.content.slice(1, 3), ...opening.content.slice(5), HOUR), ...more, ...messages.slice(1)],
  });
  const view = await lean.compress({ format, request });
  wire.check(view.request);
  const { content } = view.request.messages[0];
  expect(content.map(({ text }) => text).join()).toMatch(/<history_summary>.*Never touch the vault/s);
  const [notes, sheet] = request.messages[0].content;
  expect(content.slice(-4)).toEqual([notes, { text: expect.stringContaining("[attached") }, HOUR, sheet]);
  expect(view.request.messages.at(-1)).toBe(request.messages.at(-1));
});

test("a compaction leaves a cited reply its words, and keeps a change of tools", async () => {
  const agent = await start();
  const change = { toolAddition: { tool: { name: "Bash" } } };
  agent.pad(1).items.push({ role: "system", content: [change] });
  agent
    .pad(30)
    .items.push(assistant({ citationsContent: { content: [{ text: "It says so." }], citations: [{ title: "a" }] } }));
  const { messages } = (await agent.say("Thanks.").compress()).request;
  expect([messages.at(-2), messages.flatMap(({ content }) => content)]).toEqual([
    assistant({ text: "It says so." }),
    expect.arrayContaining([change]),
  ]);
});

test("messages that a cut brings together become one, and a reminder stands before the client's point", () => {
  const request = {
    messages: [
      user({ text: "a" }),
      assistant({ reasoningContent: { redactedContent: "AA==" } }),
      user({ text: "b" }, POINT),
    ],
  };
  const conversation = readRequest(format, request);
  const kept = conversation.messages.map((message, place) => ({
    message,
    edits: [],
    dropThinking: true,
    reminders: place === 2 ? ["c"] : undefined,
  }));
  expect(codecFor(format).write(request, conversation, { opening: ["s"], kept }).messages).toEqual([
    user(...["s", "a", "b", "c"].map((text) => ({ text })), POINT),
  ]);
});

test("a longer lifetime replaces the client's point, and a new point follows its block", () => {
  const { marker } = codecFor(format);
  const view = {
    modelId,
    system: [{ text: "a" }, POINT, { text: "b" }],
    messages: [user({ text: "c" }, { text: "d" })],
  };
  const [a, b, c] = marker.read(view, "anthropic").blocks;
  const marks = [a, b, c].map((block) => ({ block, lifetime: block === c ? "usual" : "long" }));
  expect(marker.write(view, marks, "anthropic")).toEqual({
    modelId,
    system: [{ text: "a" }, HOUR, { text: "b" }, HOUR],
    messages: [user({ text: "c" }, POINT, { text: "d" })],
  });
});

test.each(["thinking", "reasoning_config"])("a forced cut in mid-turn switches manual %s off", async (key) => {
  const fields = { additionalModelRequestFields: { [key]: { type: "enabled", budget_tokens: 1024 }, top_k: 5 } };
  const agent = await (await start({ model: "claude-opus-5-5", fields })).work(1, { thinking: "Hm." });
  expect((await agent.pad(30).compress()).request.additionalModelRequestFields).toEqual({
    thinking: { type: "disabled" },
    top_k: 5,
  });
});

test("each recalled PDF has a name of its own", () => {
  const answers = ["tooluse_a.1", "tooluse_b"].map((id) => ({
    id,
    text: "A file.",
    media: { mediaType: "application/pdf", data: "AA==" },
  }));
  const results = wireCodecFor(format).rounds.withAnswers(answers, [], modelId);
  wire.check({
    ...history(format, 0),
    messages: [user({ text: "Look." }), assistant(...answers.map(({ id }) => call(id))), ...results],
  });
  expect(results[0].content.map(({ toolResult }) => toolResult.content[1].document.format)).toEqual(["pdf", "pdf"]);
});

test("a prompt's size takes in the cache's counts, and writes for an hour are told apart", () => {
  const cacheDetails = [
    { ttl: "5m", inputTokens: 200 },
    { ttl: "1h", inputTokens: 100 },
  ];
  const usage = {
    inputTokens: 10,
    cacheReadInputTokens: 5000,
    cacheWriteInputTokens: 300,
    cacheDetails,
    outputTokens: 7,
  };
  expect(codecFor(format).readUsage(usage)).toEqual({
    promptTokens: 5310,
    cacheReadTokens: 5000,
    cacheWriteTokens: 300,
    longWriteTokens: 100,
    outputTokens: 7,
  });
});

test("a saved request is read as a log", () => {
  const [saved, { model: _, ...request }] = [scratchFile("request.json"), history(format, 3)];
  writeFileSync(saved, JSON.stringify({ modelId, ...request }));
  expect([...readLogFile(saved, () => {})]).toMatchObject([
    { wire: format, toolCalls: 3, calls: Array(3).fill({ model: modelId }) },
  ]);
});

test.each([
  ["two messages of one role", ({ messages }) => messages.push(user({ text: "More." })), "alternate"],
  ["tool blocks with no tools", (request) => delete request.toolConfig, "toolConfig field must be defined"],
  ["a fifth cache point", ({ system }) => system.push(POINT, POINT, POINT), "maximum of 4"],
  ["an hour after five minutes", ({ messages }) => messages[0].content.push(HOUR), "must not come after"],
  ["a point for a model with no cache", (request) => (request.model = "meta.llama3-70b"), "unsupported model"],
  ["a block of two kinds", ({ messages }) => (messages[0].content[0].type = "text"), "exactly one"],
])("the strict provider refuses %s", (_, damage, words) => {
  const request = structuredClone(history(format, 2));
  wire.check(request);
  damage(request);
  expect(() => wire.check(request)).toThrow(words);
});
