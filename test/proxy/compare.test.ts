import { describe, expect, test } from "vitest";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { readComparison } from "../../src/engine/compare/read-comparison.ts";
import { Agent } from "../support/agent.ts";
import { commandLine } from "../support/cli.ts";
import { bash, output, read, write } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { proxied } from "../support/proxy.ts";
import { scratchFile } from "../support/scratch-home.ts";
import { WIRES } from "../support/wires.ts";

const wire = WIRES.anthropic;
const turn = (name, call = bash(`run ${name}`, output(name, 300))) => {
  const calls = [{ id: `call_${name.replace(/\W/g, "_")}`, ...call }];
  return [...wire.reply({ text: `On to ${name}.`, calls }), ...wire.results(calls)];
};

/** A proxy, and a client that says of each request whether it reached the provider byte for byte. */
async function start(config, location = ":memory:") {
  const proxy = await proxied({ config, location });
  async function isWatched(label, items, more = {}) {
    const body = JSON.stringify({ model: "claude-sonnet-4-6", ...wire.request(items) });
    const headers = { ...(label && { "x-claude-code-session-id": label }), ...more };
    expect((await proxy.post(PATHS.anthropic, body, { headers }).then((reply) => reply.json())).usage).toBeDefined();
    return String(proxy.provider.received.at(-1).bytes) === body;
  }
  const compare = () => readComparison({ store: proxy.store, config: parseConfig(config).config });
  return { ...proxy, isWatched, compare };
}

describe("through the proxy", () => {
  test("a share of new sessions is watched, and each stays in its group after a restart with another share", async () => {
    const location = scratchFile();
    const labels = Array.from({ length: 30 }, (_, index) => `chat-${index}`);
    const play = async (proxy, turns) => {
      const watched = [];
      for (const label of labels) {
        // They all open alike, so each finds another's record at its first message.
        const items = [...wire.user("Fix the build."), ...turns.flatMap((name) => turn(`${label} ${name}`))];
        if (await proxy.isWatched(label, items)) watched.push(label);
      }
      return watched;
    };
    const watched = await play(await start({ compare: 0.5 }, location), []);
    expect(Math.abs(watched.length - 15)).toBeLessThanOrEqual(5);
    expect(await play(await start({ compare: 0 }, location), ["a"])).toEqual(watched);
    const last = await start({ compare: 0.99 }, location);
    expect(await play(last, ["a", "b"])).toEqual(watched);

    await expect.poll(async () => (await last.compare()).measures[1]).toMatchObject({ watched: 3, cut: 3 });
    const cli = commandLine();
    const size = (sessions) => ({ sessions, requests: sessions, switched: 0 });
    const { groups } = await cli.json("stats", "--compare", "--store", location);
    expect(groups).toEqual({ watched: size(watched.length), cut: size(30 - watched.length) });
    const { stdout } = await cli.run("stats", "--compare", "--store", location);
    expect(stdout).toMatch(/model calls +no clear difference +3 +3 /);
    expect(stdout).toMatch(/interruptions +too few sessions to tell/);
  });

  test.each(["parent", undefined])("sub-agents and forks go with their session, under the label %s", async (label) => {
    const location = scratchFile();
    const [first, later] = [await start({ compare: 0.999999 }, location), await start({ compare: 0.000001 }, location)];
    const opening = wire.user("Fix the build.");
    const path = [...opening, ...turn("a")];
    for (const items of [opening, path, [...path, ...turn("b")]])
      expect(await first.isWatched(label, items)).toBe(true);
    expect(await later.isWatched(label && "fork", [...path, ...turn("c"), ...wire.user("Try this.")])).toBe(true);
    if (label)
      expect(await later.isWatched(label, wire.user("Look around."), { "x-claude-code-agent-id": "a1" })).toBe(true);
    expect(await later.isWatched(label && "other", wire.user("Write the docs."))).toBe(false);
    expect(await later.store.sessions()).toHaveLength(label ? 4 : 3);
    await expect
      .poll(async () => (await later.compare()).groups)
      .toMatchObject({ watched: { sessions: 1, requests: 2 }, cut: { sessions: 1 } });
  });

  test("a session that is older than the setting, or was watched by choice, is in neither group", async () => {
    const location = scratchFile();
    const opening = wire.user("Fix the build.");
    await (await start({}, location)).isWatched("old", opening);
    await (await start({ mode: "watch", compare: 0.5 }, location)).isWatched("chosen", wire.user("Write the docs."));
    const proxy = await start({ compare: 0.999999 }, location);
    expect(await proxy.isWatched("old", [...opening, ...turn("a")])).toBe(false);
    expect(await proxy.isWatched("old", wire.user("Look."), { "x-claude-code-agent-id": "a1" })).toBe(false);
    expect(await proxy.isWatched("resumed", [...wire.user("Tidy up."), ...turn("z")])).toBe(false);
    expect((await proxy.store.sessions()).filter(({ compared }) => compared)).toEqual([]);
  });
});

test("each request, error, second read, interruption and compaction counts once", async () => {
  const store = scratchFile();
  const agent = await Agent.start({ store, sessionId: "one", config: { compare: 0.999999 } });
  const file = read("/app/cart.ts", output("cart", 300));
  for (const call of [
    file,
    file,
    write("/app/cart.ts", "export {};"),
    file,
    bash("make", "Exit code 2\nmake: no rule", { isError: true }),
  ])
    await agent.turn({ calls: [call] });
  await agent.send();
  await agent.turn({ text: "I will start over." });
  await agent.say("[Request interrupted by user]").say("No, mend it.").turn({ text: "Mended." });
  agent.items = [];
  const view = await agent.say("This is a summary of the work so far.").send();
  await agent.lean.observe(view, { usage: { input_tokens: 1000, output_tokens: 10 } });
  const { groups, measures } = await commandLine().json("stats", "--compare", "--store", store);
  expect(groups.watched).toEqual({ sessions: 1, requests: 2, switched: 0 });
  expect(Object.fromEntries(measures.map(({ measure, watched }) => [measure, 2 * watched]))).toEqual({
    dollars: expect.closeTo(0.00315),
    calls: 1,
    errors: 1,
    rereads: 1,
    interruptions: 1,
    compactions: 1,
  });
});

test("with no lot drawn, stats --compare says how to start", async () => {
  expect((await commandLine().run("stats", "--compare")).stdout).toContain("leantail config set compare 0.2");
});
