import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { put } from "../support/installed.ts";
import { textOf } from "../support/payloads.ts";
import { CASES } from "./cases.ts";
import { setUp } from "./set-up.ts";

/** A session that has read a file, and has pinned that and a note. Each message is a run of its own. */
async function pinned(agent) {
  const rig = await setUp(agent);
  const { provider, cli, start } = rig;
  put(cli.home, ...agent.settings(provider.url));
  const run = async (...args) =>
    (await start(process.execPath, [CLI, "run", agent.name, ...agent.start, ...args])).stdout;
  // A real provider's ids are random, which is what proves a history to be the same.
  provider.rewrite = (event) => [JSON.parse(JSON.stringify(event).replace(/"(toolu_\d+)"/g, '"$1_Xq7Lm9Zr4Kp2Vb8"'))];
  const replies = [];
  provider.script = () =>
    replies.shift() ?? { text: "<summary>The agent has read a file, and done as it was asked.</summary>" };
  const read = (command, ...args) => {
    replies.push({ calls: [agent.shell(command)] });
    return run(...args, "Read a file.");
  };
  await read("head -n 40 file0.txt");
  expect(await run(...agent.resume, "ctx:pin file0.txt")).toContain("only the part");
  await run(...agent.resume, "ctx:pin Always use tabs.");
  const line = readFileSync(join(rig.cwd, "file0.txt"), "utf8").split("\n")[30];
  return { ...rig, run, read, line };
}
const BOTH = /- file0.txt \(file.*- Always use tabs. \(note/s;

test("Claude Code's pins outlast its /compact and a fork, and ctx:status follows the compaction", async () => {
  const { cli, run, read, line, lastCall } = await pinned(CASES["Claude Code"]);
  const size = async () =>
    Number(/history(?:'s| holds| now holds) ([\d,]+)/.exec(await run("-c", "ctx:status"))[1].replace(",", ""));
  await read("cat file1.txt file2.txt", "-c");
  await run("-c", "Go on.");
  const before = await size();
  await run("-c", "/compact");
  expect(await size()).toBeLessThan(before - 3000);

  await read("echo hello", "-c");
  await run("-c", "--fork-session", "Try another way.");
  expect(textOf(lastCall())).toMatch(new RegExp(`<pinned_text>.*${line}.*Always use tabs`, "s"));
  expect([await run("-c", "ctx:status"), (await cli.json("sessions")).length]).toEqual([
    expect.stringMatching(BOTH),
    2,
  ]);
  expect(await run("-c", "ctx:hlep")).toContain("ctx:unpin WHAT");
});

test("Codex's pins outlast a resume and a fork", async () => {
  const agent = { ...CASES.Codex, settings: (url) => [".codex/config.toml", `openai_base_url = "${url}/v1"\n`] };
  const { cli, run } = await pinned(agent);
  const [{ id }] = await cli.json("sessions");
  await run("fork", id, "Try another way.");
  const [fork] = await cli.json("sessions");
  expect([fork.id === id, await run("resume", fork.id, "ctx:status")]).toEqual([false, expect.stringMatching(BOTH)]);
});
