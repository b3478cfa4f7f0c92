import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join, parse, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { home, logPath } from "../../base/config/home.ts";
import { LeantailError } from "../../base/errors.ts";
import type { Announcement } from "../../serve/proxy/announce.ts";
import { findService } from "./find-service.ts";
import { type Installation, isOutdated, serviceProgram } from "./installation.ts";

const START_MS = 20_000;
/** Several agents can start it at once. All but one of the processes then end, just before that one is announced. */
const AFTER_EXIT_MS = 1500;

/** The Node that installed leantail, unless an upgrade of Node has removed it. */
export const chooseNode = ({ node }: Installation): string => [node, process.execPath].find(existsSync) ?? "node";

function startDetached(installation: Installation, args: string[]): ChildProcess {
  const env = { ...process.env, LEANTAIL_HOME: resolve(home()) };
  const options = {
    detached: true,
    stdio: "ignore",
    cwd: parse(process.execPath).root,
    env,
    windowsHide: true,
  } as const;
  const child = spawn(chooseNode(installation), args, options).on("error", () => {});
  child.unref();
  return child;
}

/** Has the agents' files brought up to date, if they need it, by a process that nothing waits for. */
export function renewInBackground(installation: Installation): void {
  if (isOutdated(installation))
    startDetached(installation, [join(installation.programs, "hook.js"), "renew", resolve(home())]);
}

/** The running service. It is started if need be. */
export async function ensureService(installation: Installation): Promise<Announcement> {
  let running = await findService();
  if (running) return running;
  let deadline = Date.now() + START_MS;
  const giveUpSoon = () => (deadline = Date.now() + AFTER_EXIT_MS);
  startDetached(installation, [serviceProgram(installation)])
    .on("exit", giveUpSoon)
    .on("error", giveUpSoon);
  while (!running && Date.now() < deadline) running = await sleep(20).then(findService);
  if (running) return running;
  throw new LeantailError(
    "store_unavailable",
    `the service did not start on port ${installation.port}; see ${logPath("service")} and "leantail doctor", or run "leantail uninstall"`,
  );
}
