import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { followConfigFile } from "../src/base/config/config-file.ts";
import { Agent } from "./support/agent.ts";
import { commandLine } from "./support/cli.ts";
import { LOGS } from "./support/logs.ts";
import { bash, output, png } from "./support/payloads.ts";

const LOG = output("log", 2000, "the \u001b[31mzanzibar\u001b[0m line");

async function withSavedRequest() {
  const cli = commandLine();
  const agent = (await Agent.start()).reply({ calls: [bash("cat", LOG, { image: png(640, 480) })] }).pad(80);
  writeFileSync(join(cli.home, "request.json"), JSON.stringify(agent.request));
  return { ...cli, agent };
}

test("with no arguments it plays the demo, and stores nothing", async () => {
  const { run, home } = commandLine();
  const { stdout, code } = await run();
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /scripted.*bill, in uncached tokens [^\n]* [1-3]\d%.*compact by itself.*whole history[^\n]* [4-7]\d% less.*\[evicted: .*<user_message.*no longer in the view.*note the nightly export.*leantail replay/s,
  );
  expect(stdout).not.toMatch(/## \n/);
  expect(readdirSync(home)).toEqual([]);
});

test("compress writes a valid request, whose originals sessions, search and recall then find", async () => {
  const { run, json, home, agent } = await withSavedRequest();
  const report = await json("compress", "request.json", "--out", "lean.json");
  expect(report.tokensAfter).toBeLessThan(report.tokensBefore / 3);
  agent.wire.check(JSON.parse(readFileSync(join(home, "lean.json"), "utf8")));
  expect((await json("compress", "request.json")).tokensAfter).toBe(report.tokensAfter);

  expect(await json("sessions")).toMatchObject([{ id: report.sessionId, title: "Fix the build." }]);
  const { stdout } = await run("search", "--session", report.sessionId.slice(0, 6), "zanzibar");
  expect(stdout).toContain("the zanzibar line");
  expect((await run("recall", /r_\w+/.exec(stdout)[0])).stdout).toBe(LOG);
  const [image] = await json("search", "image/png");
  await run("recall", image.handle, "--out", "shot.png");
  expect(readFileSync(join(home, "shot.png"), "base64")).toBe(png(640, 480));
});

test("config set changes what config get prints and what compress does", async () => {
  const { run, json } = await withSavedRequest();
  expect((await run("config", "get", "compression.tail_mode")).stdout).toBe("lean\n");
  await run("config", "set", "compression.tail_mode", "legacy");
  expect((await run("config", "get", "compression.tail_mode")).stdout).toBe("legacy\n");
  expect((await json("compress", "request.json")).tokensAfter).toBeGreaterThan(95_000);
});

test("replay reports each session, and names a file that it cannot read", async () => {
  const { run, home } = await withSavedRequest();
  writeFileSync(join(home, "codex.jsonl"), LOGS.codex);
  const { stdout, stderr, code } = await run("replay", "request.json", "missing.jsonl", "codex.jsonl", "--json");
  const [saved, codex] = JSON.parse(stdout).sessions;
  expect(saved).toMatchObject({ format: "anthropic", modelCalls: 81, toolCalls: 81 });
  expect(saved.leantail.bill).toBeLessThan(saved.untouched.bill);
  expect(codex).toMatchObject({ format: "codex", modelCalls: 2, toolCalls: 2, leantail: { cuts: 0 } });
  // With nothing to cut, the recall tools make a small loss.
  expect(codex.leantail.tokensSent - codex.untouched.tokensSent).toBe(600);
  expect([code, stderr]).toEqual([1, expect.stringContaining("cannot read missing.jsonl")]);
  expect(readdirSync(home).sort()).toEqual(["codex.jsonl", "request.json"]);
});

test("eval sets every policy beside the untouched history", async () => {
  const { stdout } = await (await withSavedRequest()).run("eval", "request.json");
  expect(stdout).toMatch(
    /1 session, 81 model calls.*untouched +1\.00.*leantail, lean +0\.[3-6].*legacy.*eviction alone.*compaction alone.*mask.*clear/s,
  );
});

test.each([
  ["compress request.json --preview", "unknown option '--preview'"],
  ["compress request.json --focus --json", "needs a value"],
  ["compress request.json --out ./request.json", "would overwrite"],
  ["compress nothing.json", "nothing.json"],
  ["replay request.json --html no/report.html", "is in no, which does not exist"],
  ["replay .", "it is a folder"],
  ["stats --since 2026-02-31", "must be a date"],
  ["sessions --store typo.db", "there is no store at typo.db"],
  ["forget ", "no session has the whole id"],
  ["stats ", "id is empty"],
  ["import request.json --store jdbc:postgresql://db/x?password=p", "not a jdbc:postgresql:// URL"],
  ["forget --expired --tenant ann", "cannot be used with"],
  ["config set retention.days ", "needs a value"],
  ["compres", "Did you mean compress?"],
  ["search x --limit many", "whole number"],
  ["search x --session nobody", "no session is named nobody"],
  ["recall r_000000000000", "nothing is stored"],
  ["config get compression.tailmode", "did you mean compression.tail_mode?"],
  ["config set compression.threshold 2", "a number from 0.001 to 1"],
])("`%s` fails with one line", async (command, cause) => {
  const { code, stdout, stderr } = await (await withSavedRequest()).run(...command.split(" "));
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/^leantail: [^\n]+\n$/);
  expect(stderr).toContain(cause);
});

test("a token is replaced and removed at once, even while another setting is bad", async () => {
  const { run, json, home } = commandLine();
  const file = join(home, "config.yaml");
  await run("token", "add", "ann");
  const config = followConfigFile(file, () => {});
  const first = config().tenants.ann;
  appendFileSync(file, "retention: {days: soon}\n");
  await run("token", "add", "ann");
  expect(config().tenants.ann).not.toEqual(first);
  await run("token", "remove", "ann");
  expect([config().tenants, await json("token", "list")]).toEqual([{}, []]);
  expect(readFileSync(file, "utf8")).not.toContain("ann");
});
