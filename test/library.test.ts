import { expect, test } from "vitest";
import { createLeantail } from "../src/index.ts";
import { openStore } from "../src/store/open-store.ts";
import { Agent } from "./support/agent.ts";
import { bash, output, png, write } from "./support/payloads.ts";
import { scratchFile } from "./support/scratch-home.ts";
import { FORMATS } from "./support/wires.ts";

test.each(FORMATS)("the store holds the %s transcript exactly, whatever the view left out", async (format) => {
  const agent = await Agent.start({ format, store: scratchFile(), opening: "\u0001 and \0 and 😀" });
  await agent.turn({
    thinking: "hm",
    calls: [write("a.ts", output("a")), bash("shot", "ok", { image: png(640, 480) })],
  });
  const { sessionId } = await agent.pad(30).compress();
  const store = await openStore(agent.store);
  const normal = (items) => agent.cached({ [agent.wire.key]: items });
  const [{ id, head }] = await store.sessions();
  expect(id).toBe(sessionId);
  expect(normal((await store.branch(head)).flat())).toEqual(normal(agent.items));
  await store.close();
});

test("recall pages through the exact original, and never splits a character", async () => {
  const original = `${"😀é\r\n".repeat(500)}end`;
  const agent = await Agent.start();
  await agent.reply({ calls: [bash("cat", original)] }).send();
  const [{ handle }] = await agent.lean.search({ query: "end" });
  const pages = [];
  for (let offset = 0; offset !== undefined; ) {
    const page = await agent.lean.recall({ handle, offset, limit: 101 });
    pages.push(page.text);
    offset = page.nextOffset;
  }
  expect(pages.join("")).toBe(original);
  expect(pages.every((page) => page.isWellFormed())).toBe(true);
});

test("search covers prose, arguments and results, and one stray word does not empty it", async () => {
  const agent = await Agent.start({ opening: "The aardvark is slow." });
  await agent
    .reply({ text: "I suspect the basilisk.", calls: [bash("grep chimera", output("x", 5000, "a dugong appears"))] })
    .send();
  for (const [word, kind] of Object.entries({
    aardvark: "user",
    basilisk: "assistant",
    chimera: "call",
    dugong: "result",
  })) {
    const [hit] = await agent.lean.search({ query: `${word} xylophone` });
    expect(hit).toMatchObject({ kind, snippet: expect.stringContaining(word), at: agent.now });
  }
});

test("a model's search reaches its own session only", async () => {
  const store = scratchFile();
  const [mine, theirs] = [
    await Agent.start({ store }),
    await Agent.start({ store, opening: "The password is swordfish." }),
  ];
  await Promise.all([mine.send(), theirs.send()]);
  expect((await mine.tool("session_search", { query: "swordfish" })).text).toContain("Nothing in this session matches");
  await expect(mine.lean.runTool({ name: "session_search", input: { query: "swordfish" } })).rejects.toThrow(
    "sessionId",
  );
});

test("a model's mistake comes back as a tool error that it can act on", async () => {
  const agent = await Agent.start();
  await agent.send();
  expect(await agent.tool("session_recall", { handle: "r_000000000000" })).toEqual({
    text: expect.stringContaining("nothing is stored"),
    isError: true,
  });
  expect(await agent.tool("session_search", "not json")).toEqual({ text: "query must be a string", isError: true });
});

test("the tools come in each format's shape", async () => {
  const { lean } = await Agent.start();
  expect(lean.tools("anthropic")).toMatchObject([
    { name: "session_search", input_schema: { required: ["query"] } },
    { name: "session_recall" },
  ]);
  expect(lean.tools("openai-chat")[1]).toMatchObject({
    type: "function",
    function: { parameters: { required: ["handle"] } },
  });
  expect(lean.tools("openai-responses")[0]).toMatchObject({ type: "function", name: "session_search" });
});

test("wrong arguments are refused by name", async () => {
  const { lean, request } = await Agent.start();
  await expect(lean.assemble({ format: "cohere", request })).rejects.toThrow("format must be one of");
  await expect(lean.assemble({ format: "anthropic", request: {} })).rejects.toThrow('a list in "messages"');
  await expect(lean.compress({ format: "anthropic", request, focus: 5 })).rejects.toThrow("focus must be a string");
  await expect(lean.recall({ handle: "r_000000000000", offset: -1 })).rejects.toThrow("offset must be");
  await expect(createLeantail({ store: ":memory:", config: { eviction: { timing: "soon" } } })).rejects.toThrow(
    "eviction.timing",
  );
});

test("across the store, an old original is found by words that newer ones hold only apart", async () => {
  const agent = await Agent.start({ opening: "alpha and beta, once together" });
  for (let turn = 0; turn < 250; turn++) agent.reply({ text: `alpha ${turn}` }).say(`beta ${turn}`);
  await agent.send();
  expect((await agent.lean.search({ query: "beta alpha" }))[0].snippet).toBe("alpha and beta, once together");
});
