import { describe, expect, test } from "vitest";
import { Agent } from "./support/agent.ts";
import { bash, output, prose, stringsIn, summaryOf, textOf } from "./support/payloads.ts";
import { PATHS } from "./support/provider.ts";
import { history, proxied } from "./support/proxy.ts";

const ORDER = "From now on, never touch the billing tables.";
const REQUEST = "Now move the export job to the new queue.";

function start(format, window, more = {}) {
  const system = output("system", window / 8);
  return Agent.start({
    format,
    model: "local",
    config: { models: { local: { context_length: window, self_hosted: true } } },
    client: { system },
    fields:
      format === "openai-responses" ? { instructions: system, max_output_tokens: 32_000 } : { max_tokens: 32_000 },
    ...more,
  });
}

/** A session several windows long, with a standing order early on, and then this request. */
async function afterLongTalk(format, window, request = REQUEST) {
  const agent = await start(format, window);
  for (let topic = 0; topic < 20; topic++) {
    agent.reply({ text: prose(`answer ${topic}`, window / 200) });
    agent.say(topic === 2 ? ORDER : prose(`question ${topic}`, 4));
  }
  return agent.reply({ text: "Done." }).say(request).pad(6, { tokens: 500 });
}

const sendResult = (agent, result) => agent.reply({ calls: [bash("cat report", result)] }).send();

describe.each([
  ["anthropic", 8192],
  ["openai-chat", 8192],
  ["openai-responses", 16_384],
  ["openai-chat", 32_768],
])("in %s, on a window of %i", (format, window) => {
  /** With the system prompt and the least reply, a result of this size leaves the summary under 1,000 tokens. */
  const filling = window * 0.75 - 850;

  test("each view has room for a reply, the open request and the standing order, and cuts are some calls apart", async () => {
    const agent = await afterLongTalk(format, window);
    await agent.work(20, { tokens: window / 24 });
    for (const view of agent.views) {
      expect(view.stats.tokensAfter).toBeLessThanOrEqual(window * 0.75);
      expect(textOf(view)).toContain(REQUEST);
      expect(textOf(view)).toContain(ORDER);
    }
    expect(agent.cuts.length).toBeGreaterThan(1);
    expect(agent.cuts.length).toBeLessThanOrEqual(5);
  });

  test("the summary gives way to a newest result that fits, keeps the request and the order, and grows back", async () => {
    const agent = await afterLongTalk(format, window);
    const result = output("report", filling);
    const view = await sendResult(agent, result);
    expect(stringsIn(view.request)).toContain(result);
    expect(view.stats.tokensAfter).toBeLessThanOrEqual(window * 0.875);
    expect(summaryOf(view)).toContain(REQUEST);
    expect(summaryOf(view)).toContain(ORDER);
    expect(summaryOf(await sendResult(agent, "ok")).length).toBeGreaterThan(summaryOf(view).length * 1.5);
  });

  test("a result that cannot fit is clipped, and takes neither the request nor the order with it", async () => {
    const view = await sendResult(await afterLongTalk(format, window), output("report", window));
    expect(view.stats.tokensAfter).toBeLessThanOrEqual(window * 0.875);
    for (const kept of ["clipped to fit", REQUEST, ORDER]) expect(textOf(view)).toContain(kept);
  });

  test("a long open request is whole, and is shortened before a newest result is", async () => {
    const request = prose("specification", 80);
    const agent = await afterLongTalk(format, window, request);
    expect(textOf(await agent.send())).toContain(request);
    const result = output("report", filling);
    const view = await sendResult(agent, result);
    expect(stringsIn(view.request)).toContain(result);
    expect(summaryOf(view)).toContain(request.split("\n")[0]);
    expect(summaryOf(view)).not.toContain(request);
  });
});

test("a request that sets no limit on its reply still gets room for one", async () => {
  const agent = await start("openai-chat", 8192, { fields: {} });
  const view = await sendResult(agent, output("report", 6900));
  expect(view.stats.tokensAfter).toBeLessThanOrEqual(8192 * 0.875);
});

test("a system prompt that takes two thirds of the window leaves new results whole", async () => {
  const agent = await start("openai-chat", 16_384, { client: { system: output("system", 11_000) } });
  await agent.work(16, { tokens: 300 });
  expect(agent.views.filter((view) => textOf(view).includes("clipped to fit"))).toEqual([]);
  expect(agent.cuts.length).toBeLessThanOrEqual(4);
});

test("the offset in a clipped result leads to the text that was left out", async () => {
  const agent = await start("openai-chat", 8192);
  const result = output("report", 12_000);
  const shown = (await sendResult(agent, result)).request.messages.at(-1).content;
  const [, head, offset, handle] = /^(.*)\n\[clipped.* from offset (\d+) .* (r_\w+)\]/s.exec(shown);
  const { text } = await agent.tool("session_recall", { handle, offset: Number(offset) });
  expect(head + text.slice(0, 500)).toBe(result.slice(0, head.length + 500));
});

test("a small window gets shorter recall tools, and a conversation keeps those that it began with", async () => {
  const config = { models: { small: { context_length: 8192 } } };
  const { post, provider } = await proxied({ config });
  const toolsSent = async (session, model, turns) => {
    const request = history("openai-chat", turns, { model });
    await (await post(PATHS["openai-chat"], request, { headers: { "x-leantail-session": session } })).text();
    return JSON.stringify(provider.received.at(-1).request.tools);
  };
  const [brief, full] = [await toolsSent("a", "small", 1), await toolsSent("b", "large", 0)];
  expect(brief).toContain("session_recall");
  expect(brief.length).toBeLessThan(full.length * 0.65);
  expect(await toolsSent("a", "large", 2)).toBe(brief);
});

test.each([
  [8192, "the ledger is slow"],
  [8192, "ledger 账本很慢，需要索引"],
  [32_768, "ledger 账本很慢，需要索引"],
])("on a window of %i, an answer of the recall tools goes whole into the next view: %s", async (window, words) => {
  const agent = await start("openai-chat", window);
  const report = Array.from({ length: 400 }, (_, line) => `${words} ${prose(line, 1)} ${words.repeat(4)}`).join("\n\n");
  await sendResult(agent, report);
  const ask = async (tool, input) => {
    const { text } = await agent.tool(tool, input);
    expect(Buffer.byteLength(text) / 3).toBeLessThanOrEqual(window * 0.15);
    expect(stringsIn((await agent.reply({ calls: [{ tool, input, result: text }] }).send()).request)).toContain(text);
    return text;
  };
  const [handle] = /r_\w+/.exec(await ask("session_search", { query: "ledger" }));
  const [, first, offset] = /^(.*)\n\[[\d,]+ more characters.*"offset":(\d+)/s.exec(
    await ask("session_recall", { handle }),
  );
  expect(Buffer.byteLength(first) / 3).toBeGreaterThan(window * 0.1);
  const second = await ask("session_recall", { handle, offset: Number(offset) });
  expect(first + second.slice(0, 200)).toBe(report.slice(0, first.length + 200));
});
