import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CLI, commandLine } from "../../test/support/cli.ts";
import { scratchFile } from "../../test/support/scratch-home.ts";
import { replaceFile } from "./replace-file.ts";
import { withLocks } from "./with-locks.ts";

const read = (file) => fs.readFileSync(file, "utf8");
const modeOf = (file) => fs.statSync(file).mode & 0o777;

test("a new file is private, and one that is there keeps its mode", () => {
  const file = scratchFile("settings.json");
  replaceFile(file, "first");
  expect(modeOf(file)).toBe(0o600);
  fs.chmodSync(file, 0o664);
  replaceFile(file, "文字");
  expect([read(file), modeOf(file), fs.readdirSync(dirname(file))]).toEqual(["文字", 0o664, ["settings.json"]]);
});

test("a link stays a link, even one that leads to nothing yet", () => {
  const link = scratchFile("link");
  fs.symlinkSync("target", link);
  for (const text of ["first", "second"]) {
    replaceFile(link, text);
    expect([fs.readlinkSync(link), read(join(dirname(link), "target"))]).toEqual(["target", text]);
  }
});

test("both names of a hard link get the text, longer or shorter", () => {
  const [one, other] = [scratchFile(), scratchFile()];
  fs.writeFileSync(one, "middle");
  fs.linkSync(one, other);
  for (const text of ["much longer", "short"]) {
    replaceFile(one, text);
    expect(read(other)).toBe(text);
  }
});

test.each(["a plain file", "a hard link"])("%s is whole after a write for which there is no room", (kind) => {
  const { home, env } = commandLine();
  const [file, before] = [join(home, "config.yaml"), `# ${"x".repeat(1015)}\n`];
  fs.writeFileSync(file, before);
  if (kind === "a hard link") fs.linkSync(file, scratchFile());
  const command = [process.execPath, CLI, "config", "set", "mode", "watch"];
  const { status, stderr } = spawnSync("sh", ["-c", 'ulimit -f 2; exec "$@"', "sh", ...command], { env });
  expect([status, String(stderr)]).toEqual([1, expect.stringContaining("EFBIG")]);
  expect([read(file), fs.readdirSync(home)]).toEqual([before, ["config.yaml"]]);
});

test("settings that are changed at once are all kept", async () => {
  const cli = commandLine();
  const tenants = ["a", "b", "c", "d"];
  await Promise.all(tenants.map((tenant) => cli.run("token", "add", tenant)));
  expect((await cli.json("token", "list")).sort()).toEqual(tenants);
});

test("a lock waits for another program's, and takes over one that a killed process left", async () => {
  const file = scratchFile();
  fs.mkdirSync(`${file}.lock`);
  const events = [];
  const waiting = withLocks([file], () => events.push("locked"));
  await new Promise((done) => setTimeout(done, 200));
  events.push("stale");
  fs.utimesSync(`${file}.lock`, 0, 0);
  await waiting;
  expect([events, fs.readdirSync(dirname(file))]).toEqual([["stale", "locked"], []]);
});

test("another program's lock file of the same name is left alone", async () => {
  const file = scratchFile("config.yaml");
  fs.writeFileSync(`${file}.lock`, "");
  await withLocks([file], () => {});
  expect(fs.readdirSync(dirname(file))).toEqual(["config.yaml.lock"]);
});
