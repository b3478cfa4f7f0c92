import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { sparePath } from "../../src/agents/service/installation.ts";
import { CLI } from "./cli.ts";
import { scratchFolder } from "./scratch-home.ts";

export function put(folder, name, content, options = {}) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content, options);
}

export const answers = (url) =>
  fetch(`${url}/healthz`).then(
    ({ ok }) => ok,
    () => false,
  );

/** The service of a scratch home. It is ended with the test. */
export function serviceOf({ env: { LEANTAIL_HOME: home, HOME } }) {
  const file = join(home, "service.json");
  const announced = () => (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined);
  // A service with no record ends by itself, and nothing starts it again.
  onTestFinished(async () => {
    const { url } = announced() ?? {};
    for (const record of [sparePath(home, HOME), join(home, "install.json")]) rmSync(record, { force: true });
    // Its last words go to its log, which must not come after the home is removed.
    for (let tries = 0; url && tries < 100 && (await answers(url)); tries++) await sleep(100);
  });
  return {
    announced,
    /** Kills it as a reboot would: with the shell that would start it again. */
    async killOutright() {
      const { pid, url } = announced();
      const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ");
      for (const one of [...children.filter(Boolean), pid]) process.kill(Number(one), "SIGKILL");
      await expect.poll(() => answers(url)).toBe(false);
    },
  };
}

/** The build, in a folder of its own. `upgrade` puts new files in the place of the old. */
export function copyOfLeantail() {
  const folder = scratchFolder();
  const upgrade = () => {
    rmSync(join(folder, "dist"), { recursive: true, force: true });
    cpSync(dirname(CLI), join(folder, "dist"), { recursive: true });
  };
  upgrade();
  put(folder, "package.json", '{"type": "module"}');
  symlinkSync(join(dirname(CLI), "../node_modules"), join(folder, "node_modules"));
  return { folder, script: join(folder, "dist/cli.js"), upgrade };
}

/** Runs a command as an agent runs its hooks: in a shell, with JSON on stdin. */
export function runHook({ env }, command, input = {}) {
  return new Promise((resolve) => {
    execFile("/bin/sh", ["-c", command], { env }, (_, stdout) => resolve(stdout)).stdin.end(JSON.stringify(input));
  });
}
