import { execFileSync, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { commandLine } from "../support/cli.ts";
import { put } from "../support/installed.ts";
import { bash, output, summaryOf, textOf } from "../support/payloads.ts";
import { blocksAfter, burying, FACTS } from "../support/reminders.ts";
import { WIRES } from "../support/wires.ts";

// The plug-in and its Node process are real. Hermes is a stand-in, and test/hosts has the real one.

const wire = WIRES["openai-chat"];

/** A scratch home whose `hermes` only gives its version. */
function withHermes(version = "0.20.0") {
  const cli = commandLine();
  put(cli.home, "bin/hermes", `#!/bin/sh\necho "Hermes Agent v${version} (2026.8.3)"`, { mode: 0o755 });
  put(cli.home, ".hermes/config.yaml", "model: {default: glm-5.4}\n");
  cli.env.PATH = `${join(cli.home, "bin")}:/usr/bin:/bin`;
  return cli;
}

async function startHost() {
  const cli = withHermes();
  expect((await cli.run("install", "hermes", "--yes")).code).toBe(0);
  const folder = join(cli.home, ".hermes");
  const env = { ...cli.env, PYTHONPATH: join(import.meta.dirname, "stand_in"), PYTHONDONTWRITEBYTECODE: "1" };
  const child = spawn("python3", [join(import.meta.dirname, "host.py"), join(folder, "plugins/leantail")], { env });
  onTestFinished(() => child.stdin.end());
  const host = { cli, folder, told: "", pid: child.pid };
  const replies = new EventEmitter();
  child.stderr.on("data", (chunk) => (host.told += chunk));
  createInterface({ input: child.stdout }).on("line", (line) => replies.emit(JSON.parse(line).id, JSON.parse(line)));
  let serial = 0;

  host.chat = async (agent) => {
    const chat = { messages: [{ role: "system", content: "You are Hermes." }, ...wire.user("Hello.")] };
    chat.call = async (method, args = [], named = {}) => {
      const id = `call ${++serial}`;
      child.stdin.write(`${JSON.stringify({ id, agent, method, args, named })}\n`);
      const [{ result, threshold }] = await once(replies, id);
      chat.threshold = threshold;
      return result;
    };
    chat.view = async () => {
      const messages = (await chat.call("select_context", [chat.messages], { budget_tokens: 0 })) ?? chat.messages;
      wire.check({ messages });
      const prompt_tokens = Math.round(JSON.stringify(messages).length / 3);
      await chat.call("update_from_response", [{ prompt_tokens, completion_tokens: 7, cache_read_tokens: 10 }]);
      return { request: { messages } };
    };
    chat.work = async (turns) => {
      for (let left = turns; left > 0; left--) {
        await chat.view();
        const step = `${agent}${chat.messages.length}`;
        const calls = [{ id: `call_${step}`, ...bash("status", output("status", 3000, `needle${step}z`)) }];
        chat.messages.push(...wire.reply({ text: "Next.", calls }), ...wire.results(calls));
      }
      return chat.view();
    };
    await chat.call("update_model", [], { model: "glm-5.4", context_length: 128_000, api_key: "sk-dummy-of-hermes" });
    chat.tools = await chat.call("get_tool_schemas");
    await chat.call("on_session_start", [agent], { hermes_home: folder, platform: "cli" });
    return chat;
  };
  return host;
}

test("chats that run at once each get views and the tools, and search only their own text", async () => {
  const host = await startHost();
  const chats = await Promise.all(["ann", "bob", "cat"].map(host.chat));
  const [view] = await Promise.all(chats.map((chat) => chat.work(25)));
  const [ann, bob] = chats;
  expect(ann.tools.map(({ name }) => name)).toEqual(["leantail_session_search", "leantail_session_recall"]);
  const search = (chat) =>
    chat.call("handle_tool_call", ["leantail_session_search", { query: "needleann2z" }], { messages: [] });
  const [found, foreign] = [JSON.parse(await search(ann)).output, await search(bob)];
  expect([found, foreign.includes("needleann")]).toEqual([expect.stringContaining("needleann2z"), false]);
  const [, handle] = /leantail_session_recall (r_\w+)/.exec(found);
  expect(await ann.call("handle_tool_call", ["leantail_session_recall", { handle }])).toContain("needleann2z");
  expect(textOf(view)).toContain("[evicted");
  expect(textOf(view) + found).not.toMatch(/(?<!leantail_)session_(recall|search)/);
  expect(await host.cli.json("stats")).toMatchObject({ sessions: 3, calls: 78, billed: { replies: 78 } });
  expect([await ann.call("should_compress", [1e6]), host.told]).toEqual([false, ""]);
});

test("/compress compacts the next view and leaves the history whole, and the gateway's upkeep does nothing", async () => {
  const chat = await (await startHost()).chat("ann");
  await chat.work(12);
  const compress = (named) => chat.call("compress", [chat.messages], named);
  expect([await compress({}), summaryOf(await chat.work(1))]).toEqual([chat.messages.slice(0, -2), undefined]);
  expect(await compress({ force: true, focus_topic: "needleann2z" })).toEqual(chat.messages);
  expect(summaryOf(await chat.work(1))).toContain("needleann2z");
});

test("a question gets a reminder, which the next view repeats", async () => {
  const [chat, [port]] = [await (await startHost()).chat("ann"), FACTS];
  const calls = [{ id: "call_notes", ...burying(port) }];
  chat.messages.push(...wire.reply({ calls }), ...wire.results(calls));
  await chat.work(12);
  await chat.call("compress", [chat.messages], { force: true });
  chat.messages.push(...wire.reply({ text: "That is done.", calls: [] }), ...wire.user(port.question));
  const reminder = blocksAfter(await chat.view(), port.question);
  expect(reminder).toEqual([expect.stringContaining(port.fact)]);
  expect(blocksAfter(await chat.work(1), port.question)).toEqual(reminder);
});

test("it follows Hermes's settings with no restart, through a model switch and a bad value", async () => {
  const host = await startHost();
  const chat = await host.chat("ann");
  const settings = (text) => put(host.folder, "config.yaml", `cache: its own\n${text}`);
  expect([textOf(await chat.work(25)).includes("[evicted"), chat.threshold]).toEqual([true, 64_000]);
  settings("compression: {threshold: 0.9, tail_mode: legacy}\neviction: {enabled: false}");
  expect([textOf(await chat.view()).includes("[evicted"), chat.threshold]).toEqual([false, 115_200]);
  await chat.call("update_model", ["gpt-5.5", 1_000_000, "", "sk-dummy-of-hermes"]);
  settings("compression: {threshold: 7}");
  // In lean mode this history would be compacted early.
  expect([summaryOf(await chat.work(12)), chat.threshold]).toEqual([undefined, 900_000]);
  expect(host.told).toMatch(/compression.threshold must be .* last good settings/);
});

test("when its process dies the user is told, and the next call has the same view", async () => {
  const host = await startHost();
  const chat = await host.chat("ann");
  const before = await chat.work(25);
  // A thread may end between the listing and the reading.
  const children = execFileSync("sh", ["-c", `cat /proc/${host.pid}/task/*/children 2>/dev/null || true`], {
    encoding: "utf8",
  });
  expect(Number(children)).toBeGreaterThan(0);
  process.kill(Number(children), "SIGKILL");
  expect(await chat.view()).toEqual(before);
  expect(host.told).toContain("started again");
});

test("when it cannot start, Hermes goes on with its whole history, and the user is told once", async () => {
  const host = await startHost();
  const record = join(host.cli.home, "install.json");
  renameSync(record, `${record}.good`);
  rmSync(join(host.cli.home, ".local"), { recursive: true });
  put(host.cli.home, "install.json", "damaged");
  const chat = await host.chat("ann");
  expect((await chat.work(1)).request.messages).toBe(chat.messages);
  expect(host.told.match(/^leantail: failed/gm)).toHaveLength(1);
  renameSync(`${record}.good`, record);
  const view = textOf(await chat.work(25));
  // This agent began without the tools.
  expect([view.includes("[evicted"), view.includes("session_recall")]).toEqual([true, false]);
});

test("install reaches every profile and starts no service, and uninstall restores each byte", async () => {
  const cli = withHermes();
  const own = "# Mine.\r\nplugins:\r\n  enabled:\r\n  - theirs\r\ncontext:\r\n  engine: 'compressor' # usual\r\n";
  put(cli.home, ".hermes/profiles/work/config.yaml", own);
  const inWork = (name) => join(cli.home, ".hermes/profiles/work", name);
  await cli.run("install", "hermes", "--yes");
  expect(readFileSync(inWork("config.yaml"), "utf8")).toMatch(/- leantail\r\n {2}- theirs.*engine: leantail # usual/s);
  expect((await cli.run("install", "hermes")).stdout).toContain("no file changes");
  expect(await cli.json("status")).toMatchObject({ installed: ["hermes"], service: null });
  expect((await cli.run("doctor")).stdout).toMatch(/ok +hermes +leantail is installed/);
  put(inWork("plugins/leantail"), "__pycache__/__init__.pyc", "");
  await cli.run("uninstall", "hermes");
  expect([readFileSync(inWork("config.yaml"), "utf8"), existsSync(inWork("plugins"))]).toEqual([own, false]);
});

test("install refuses a Hermes that is too old, and doctor finds a compressor that is on behind the proxy", async () => {
  const cli = withHermes("0.9.4");
  expect(await cli.run("install", "hermes", "--yes")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("0.9.4 is too old"),
  });
  const model = "model: {base_url: 'http://127.0.0.1:8787/v1'}\n";
  put(cli.home, ".hermes/config.yaml", model);
  expect((await cli.run("doctor")).stdout).toContain("its own compressor is still on");
  put(cli.home, ".hermes/config.yaml", `${model}compression: {enabled: false}`);
  expect((await cli.run("doctor")).stdout).not.toContain("compressor");
});
