import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseConfig } from "../src/base/config/parse-config.ts";
import { advise } from "../src/cli/bill/advise.ts";
import { mapServers } from "../src/cli/bill/read-stored.ts";
import { readStats } from "../src/engine/stats/read-stats.ts";
import { readToolDefinitions } from "../src/formats/tool-definitions.ts";
import { Agent } from "./support/agent.ts";
import { commandLine } from "./support/cli.ts";
import { jsonl, LOGS } from "./support/logs.ts";
import { bash, output } from "./support/payloads.ts";
import { PATHS } from "./support/provider.ts";
import { proxied } from "./support/proxy.ts";
import { scratchFile } from "./support/scratch-home.ts";
import { ALL_FORMATS, WIRES } from "./support/wires.ts";

const MODEL = "claude-sonnet-4-6";
/** Its dollars for a token. */
const PRICE = { read: 0.3e-6, write: 3.75e-6, longWrite: 6e-6, output: 15e-6 };

const dollarsOf = ({ parts }, name) => parts.find(({ part }) => part === name)?.dollars;
const total = (numbers) => numbers.reduce((a, b) => a + b, 0);
const expectToAddUp = (bill) => expect(total(bill.parts.map(({ dollars }) => dollars))).toBeCloseTo(bill.dollars, 8);

/**
 * Writes a log of Claude Code whose prompt starts at 100,000 tokens and grows by 1,000 with each call, under a cache that
 * lasts five minutes or an hour. It gives what those calls cost.
 */
function writeLog(file, { pauses, switchAt = Infinity, hour = false, cwd = "/work/shop", isSidechain = false }) {
  let [at, dollars] = [Date.UTC(2026, 0, 1) + file.length * 1000, 0];
  const record = (type, message) => ({
    parentUuid: null,
    type,
    cwd,
    isSidechain,
    timestamp: new Date(at).toJSON(),
    message,
  });
  const records = [Infinity, ...pauses].flatMap((minutes, index) => {
    at += index && minutes * 60_000;
    const prompt = 100_000 + 1000 * index;
    const read = minutes <= (hour ? 60 : 5) && index !== switchAt ? prompt - 1000 : 0;
    dollars += read * PRICE.read + (prompt - read) * (hour ? PRICE.longWrite : PRICE.write) + 200 * PRICE.output;
    const usage = {
      input_tokens: 0,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: prompt - read,
      output_tokens: 200,
    };
    if (hour) usage.cache_creation = { ephemeral_1h_input_tokens: prompt - read };
    const model = index < switchAt ? MODEL : "claude-sonnet-4-5";
    return [
      record("user", { content: output(`question ${index}`, 1000) }),
      record("assistant", { id: `msg_${index}`, model, content: [{ type: "text", text: "Yes." }], usage }),
    ];
  });
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, jsonl(...records));
  return dollars;
}

describe("from logs", () => {
  test("pauses and a model switch are priced as the misses that they caused, and the longer cache saves what it says", async () => {
    const cli = commandLine();
    const [usual, longer] = [join(cli.home, "usual.jsonl"), join(cli.home, "longer.jsonl")];
    const pauses = [1, 20, 20, 1, 30, 20, 40, 20, 20, 90, 1];
    const cost = writeLog(usual, { pauses, switchAt: 11 });
    const costForAnHour = writeLog(longer, { pauses, switchAt: 11, hour: true });
    const bill = await cli.json("bill", usual);
    expect(bill.dollars).toBeCloseTo(cost, 8);
    expectToAddUp(bill);
    const missed = total(pauses.map((minutes, index) => (minutes > 5 ? 100_000 + 1000 * index : 0)));
    expect(dollarsOf(bill, "pause")).toBeCloseTo(missed * (PRICE.write - PRICE.read), 8);
    expect(dollarsOf(bill, "model_switch")).toBeCloseTo(110_000 * (PRICE.write - PRICE.read), 8);
    expect(dollarsOf(bill, "output")).toBeCloseTo(12 * 200 * PRICE.output, 8);
    expect(bill.advice.find(({ kind }) => kind === "longer_cache")).toMatchObject({
      dollars: expect.closeTo(cost - costForAnHour, 8),
      how: expect.stringContaining('"promptCacheTtl": "1h"'),
    });

    const { stdout } = await cli.run("bill", longer);
    const [whole, ...parts] = Array.from(stdout.matchAll(/(?:cost| ) \$(\d+)\.(\d\d)/g), ([, a, b]) => Number(a + b));
    expect([whole, total(parts)]).toEqual(Array(2).fill(Math.round(100 * costForAnHour)));
    expect(stdout).toMatch(/No change that leantail can replay.*A log does not show the tool definitions/s);
  });

  test("with no store it finds the logs, takes one project with its sub-agents, and weighs the sessions that a change would hurt", async () => {
    const cli = commandLine();
    const write = (name, options) => writeLog(join(cli.home, ".claude/projects", name), options);
    const main = write("shop/one.jsonl", { pauses: Array(5).fill(20) });
    const sub = write("shop/one/subagents/agent-a.jsonl", { pauses: [1], isSidechain: true, cwd: "/work/shop/api" });
    for (let index = 1; index < 5; index++)
      write(`other/${"o".repeat(index + 4)}.jsonl`, { pauses: [], cwd: "/work/shopping" });
    const shop = await cli.json("bill", "--project", "/work/shop/");
    expect(shop).toMatchObject({ source: "logs", sessions: 2, dollars: expect.closeTo(main + sub, 8) });
    expect(dollarsOf(shop, "sub_agents")).toBeCloseTo(sub, 8);
    expect(shop.advice.map(({ kind }) => kind)).toContain("longer_cache");
    const all = await cli.json("bill");
    expect([all.sessions, all.advice.filter(({ kind }) => kind === "longer_cache")]).toEqual([6, []]);
  });
});

test("a sub-agent whose agent has no other session here is split as any session is", async () => {
  const cli = commandLine();
  const [sub, other] = [join(cli.home, "agent-a.jsonl"), join(cli.home, "other.jsonl")];
  writeLog(sub, { pauses: [1], isSidechain: true });
  writeFileSync(other, LOGS.codex);
  const bill = await cli.json("bill", sub, other);
  expect([bill.sessions, dollarsOf(bill, "sub_agents")]).toEqual([2, undefined]);
});

describe("the advice to cut", () => {
  const spent = (agent) => ({ agent, isSubAgent: false, calls: [], servers: new Map(), withCuts: 5, unpriced: [] });
  const commandsFor = (settings, situation) =>
    advise(["claude", "codex"].map(spent), { config: parseConfig(settings).config, ...situation }).map(
      ({ how, dollars }) => [how, dollars],
    );

  test("leaves out an agent that has leantail already, and its dollars", () => {
    expect(commandsFor({}, { fromLogs: true, installed: ["claude"] })).toEqual([["leantail install codex", 5]]);
    expect(commandsFor({}, { fromLogs: true, installed: ["claude", "codex"] })).toEqual([]);
  });

  test("names the mode only where that is why sessions are watched", () => {
    const stored = { fromLogs: false, installed: [] };
    expect(commandsFor({ mode: "watch" }, stored)).toEqual([["leantail config set mode cut", 10]]);
    expect(commandsFor({ compare: 0.5 }, stored)).toEqual([]);
  });
});

test.each([
  ["gemini", ["read_file", "mcp_leantail_session_search"], ["mcp_issue-desk_list_open"]],
  [
    "opencode",
    ["bash", "apply_patch", "plan_enter", "plan_exit", "leantail_session_search", "leantail_session_recall"],
    ["issue-desk_list_open", "issue-desk_close", "issue-desk_get"],
  ],
])("the names that %s gives a server's tools are told from its own and leantail's", (agent, own, served) => {
  expect([...mapServers([...own, ...served], agent)]).toEqual(served.map((tool) => [tool, "issue-desk"]));
});

describe("from the store", () => {
  const wire = WIRES.anthropic;
  const define = (name) => ({ name, description: output(name, 4000), input_schema: { type: "object" } });
  // A price that makes a short session worth advice.
  const settings = { mode: "watch", models: { [MODEL]: { input_price: 100, output_price: 500 } } };

  async function play(tools) {
    const location = scratchFile();
    const { post, store } = await proxied({ config: settings, location });
    const items = [
      ...wire.user(`<system-reminder>\nContents of CLAUDE.md:\n${output("rules", 2000)}\n</system-reminder>`),
      ...wire.user("Fix it."),
    ];
    for (let turn = 0; turn < 6; turn++) {
      const request = { model: MODEL, ...wire.request(items), tools };
      await (await post(PATHS.anthropic, request, { headers: { "x-claude-code-session-id": "one" } })).text();
      const calls = [
        {
          id: `call_${turn}`,
          ...bash("ls", output(`step ${turn}`, 500)),
          ...(!turn && { tool: "mcp__tracker__list" }),
        },
      ];
      items.push(...wire.reply({ calls }), ...wire.results(calls));
    }
    const stats = () => readStats({ store, config: parseConfig(settings).config });
    await expect.poll(async () => (await stats()).billed.replies).toBe(6);
    return { location, dollars: (await stats()).billed.dollars };
  }

  test("a server that is never called is named, and a real run without it saves what was said", async () => {
    const kept = [define("Bash"), define("mcp__tracker__list")];
    const browser = [define("mcp__browser__open"), define("mcp__browser__click")];
    const [withIt, without] = [await play([...kept, ...browser]), await play(kept)];
    const cli = commandLine();
    writeFileSync(join(cli.home, "config.yaml"), JSON.stringify(settings));
    const bill = await cli.json("bill", "latest", "--store", withIt.location);
    expect(bill.dollars).toBeCloseTo(withIt.dollars, 8);
    expectToAddUp(bill);
    expect(bill.servers).toMatchObject([
      { server: "tracker", calls: 1 },
      { server: "browser", calls: 0 },
    ]);
    expect(bill.parts.map(({ label }) => label)).toEqual(
      expect.arrayContaining(["tool definitions of browser (never called)", "instruction files and skills"]),
    );
    expect(bill.advice).toMatchObject([
      { kind: "unused_server", how: expect.stringContaining("/mcp, choose browser") },
    ]);
    expect(Math.abs(bill.advice[0].dollars / (withIt.dollars - without.dollars) - 1)).toBeLessThan(0.05);
  });

  test("keep-alive is worth the pauses that it bridges, less every ping", async () => {
    const store = scratchFile();
    const agent = await Agent.start({ store, sessionId: "one" });
    for (let turn = 0; turn < 8; turn++) {
      agent.now += 7 * 60_000;
      const usage = { input_tokens: 0, cache_creation_input_tokens: 100_000, output_tokens: 0 };
      await agent.lean.observe(await agent.send(), { usage });
      agent.reply({ text: "Yes." }).say(`And ${turn}?`);
    }
    // Pings go out after four and eight minutes: one in each of seven pauses, and both after the last call.
    const dollars = expect.closeTo(100_000 * (7 * (PRICE.write - PRICE.read) - 9 * PRICE.read), 8);
    const { advice } = await commandLine().json("bill", "--store", store);
    expect(advice).toMatchObject([{ dollars, how: "leantail config set cache.keep_alive_minutes 10" }]);
  });

  test("a name that is neither a file nor a session is refused", async () => {
    expect(await commandLine().run("bill", "nothing.jsonl")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no file or session is named nothing.jsonl"),
    });
  });
});

test.each(ALL_FORMATS)("the tool definitions of a request in %s are read", (format) => {
  const { request, user } = WIRES[format];
  expect(readToolDefinitions(request(user("Hello.")))).toEqual([{ name: "Bash", tokens: expect.any(Number) }]);
});

test("a namespace's tools are named as their calls are, and one that is loaded on demand takes no room", () => {
  const tools = [
    { type: "function", name: "open" },
    { type: "function", name: "click", defer_loading: true },
  ];
  expect(readToolDefinitions({ tools: [{ type: "namespace", name: "mcp__browser", tools }] })).toMatchObject([
    { name: "mcp__browser__open" },
  ]);
});
