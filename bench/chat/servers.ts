import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { sum } from "../../src/base/lists.ts";
import { replyTo } from "../../test/support/chat-user.ts";
import { REPLIES } from "../../test/support/replies.ts";
import { checkAnthropic } from "../../test/support/strict/anthropic.ts";
import { scratch } from "../support.ts";

const checkout = join(import.meta.dirname, "../..");
export const EXAMPLE = join(checkout, "examples/chat-server.mjs");

/** The scripted model, which takes `ms` over each reply. It refuses what the real provider would. */
export async function startModel(ms) {
  const server = createServer(async (incoming, outgoing) => {
    const body = await text(incoming).catch(() => undefined);
    if (!body) return;
    const [request, waited] = [JSON.parse(body), sleep(ms)];
    try {
      checkAnthropic(request);
    } catch ({ message }) {
      return void outgoing
        .writeHead(400)
        .end(JSON.stringify({ type: "error", error: { type: "invalid_request_error", message } }));
    }
    const { events } = REPLIES.anthropic(replyTo(request), request, Math.ceil(body.length / 3), 0);
    await waited;
    outgoing.writeHead(200, { "content-type": "text/event-stream" }).end(events.join(""));
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** The very same file, in a package where `leantail` is a module that does nothing. */
export function withoutLeantail() {
  const folder = join(scratch, "without");
  const nothing = `export const createLeantail = () => ({});
    export const leantail = () => ({ middleware: [], tools: {} });
    export class LeantailError extends Error {}`;
  const exports = { ".": "./nothing.mjs", "./ai-sdk": "./nothing.mjs" };
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), JSON.stringify({ name: "leantail", exports }));
  writeFileSync(join(folder, "nothing.mjs"), nothing);
  symlinkSync(join(checkout, "node_modules"), join(folder, "node_modules"));
  cpSync(EXAMPLE, join(folder, "app.mjs"));
  return join(folder, "app.mjs");
}

/** `onEvent` is given the events that the app prints. */
export async function startApp(script, { model, store, onEvent = () => {} }) {
  const env = {
    HOME: scratch,
    LEANTAIL_HOME: scratch,
    LEANTAIL_STORE: store,
    PORT: "0",
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_BASE_URL: `${model}/v1`,
  };
  const child = spawn(process.execPath, [script], { env, stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => child.kill("SIGKILL"));
  const lines = createInterface(child.stdout);
  const [banner] = await Promise.race([once(lines, "line"), once(child, "exit")]);
  lines.on("line", (line) => onEvent(JSON.parse(line)));
  const read = (file) => readFileSync(`/proc/${child.pid}/${file}`, "utf8");
  return {
    child,
    url: /http\S+/.exec(banner)[0],
    megabytes: () => Number(/VmRSS:\s*(\d+)/.exec(read("status"))[1]) / 1024,
    cpuSeconds: () => sum(read("stat").split(" ").slice(13, 15), Number) / 100,
  };
}
