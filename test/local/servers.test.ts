import { beforeAll, describe, expect, test } from "vitest";
import { sum } from "../../src/base/lists.ts";
import { commandLine } from "../support/cli.ts";
import { bash, prose } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { post, serve } from "../support/proxy.ts";
import { WIRES } from "../support/wires.ts";
import { MODEL, SERVERS } from "./servers.ts";
import { REPLY } from "./tiny-model.ts";

const WINDOW = Number(process.env.LOCAL_WINDOW ?? 8192);
const TURNS = 24;
const TASK = "Find the slow worker, and never touch the vendor folder.";
const FORMATS = ["openai-chat", "anthropic", "openai-responses"];

/** The requests of a session whose history ends at about one and a half windows. Every other one is streamed. */
function writeSession(format) {
  const wire = WIRES[format];
  const items = wire.user(TASK);
  return Array.from({ length: TURNS }, (_, turn) => {
    const calls = [{ id: `call_${turn}`, ...bash(`cat part${turn}`, prose(`${format} ${turn}`, WINDOW / 400)) }];
    items.push(...wire.reply({ text: `Step ${turn}.`, calls }), ...wire.results(calls));
    const usage = format === "openai-chat" && { stream_options: { include_usage: true } };
    return { model: MODEL, ...wire.request([...items]), ...(turn % 2 && { stream: true, ...usage }) };
  });
}

describe.each(Object.entries(SERVERS))("%s", (name, start) => {
  let server;
  beforeAll(async () => {
    server = await start(WINDOW);
    return server.stop;
  }, 120_000);

  test("cannot take the whole history by itself", async () => {
    const request = { ...writeSession("openai-chat").at(-1), stream: false, stream_options: undefined };
    const reply = await post(server.url + PATHS["openai-chat"], request);
    expect(reply.status).toBe(name === "Ollama" ? 200 : 400);
    if (reply.ok) expect((await server.lastPrompt()).text).toMatch(new RegExp(`^(?!.*${TASK}).*Step ${TURNS - 1}`));
    // The next session finds the model as a new user's would be: not loaded.
    if (reply.ok) await server.run("stop", MODEL);
  });

  test.each(FORMATS)("keeps the task and its cache past the window, in %s", async (format) => {
    const cli = commandLine();
    const proxy = await serve(cli, "--upstream", server.url);
    const prompts = [];
    for (const request of writeSession(format)) {
      const reply = await post(proxy.url + PATHS[format], request, { headers: { "x-leantail-session": "s" } });
      expect([reply.status, await reply.text()]).toEqual([200, expect.stringContaining(REPLY)]);
      prompts.push(await server.lastPrompt());
    }
    expect(proxy.log).toContain(`a window of ${WINDOW.toLocaleString("en-US")} tokens`);
    expect(proxy.log).not.toMatch(/refused|dropping/);
    for (const [turn, { text, tokens }] of prompts.entries()) {
      expect(text).toContain(TASK);
      expect(text).toContain(`cat part${turn}`);
      expect(tokens).toBeLessThan(WINDOW * 0.75);
    }

    await expect.poll(async () => (await cli.json("stats")).billed.replies).toBe(TURNS);
    const { cuts, selfHosted, billed } = await cli.json("stats");
    // Between cuts, the server reads only what is new. The tokens at the seam may differ.
    const misses = prompts.flatMap(({ tokens, read }, at) =>
      at && tokens - read < prompts[at - 1].tokens - 5 ? at + 1 : [],
    );
    expect(misses).toEqual(cuts.map(({ turn }) => turn));
    expect(misses.length).toBeLessThanOrEqual(TURNS / 6);
    const notRead = sum(prompts, ({ tokens, read }) => tokens - read);
    expect(selfHosted).toMatchObject({ calls: TURNS, promptTokens: sum(prompts, ({ tokens }) => tokens) });
    expect([billed.dollars, selfHosted.pastWindow > 0]).toEqual([0, true]);
    // Ollama does not report its cache, so there the figure is an estimate.
    expect(Math.abs(selfHosted.notRead / notRead - 1)).toBeLessThanOrEqual(name === "Ollama" ? 0.1 : 0);
  });
});
