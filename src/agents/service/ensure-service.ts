import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { home, logPath, runningServicePath } from "../../base/config/home.ts";
import { LeantailError } from "../../base/errors.ts";
import { type Announcement, findRunningProxy } from "../../serve/proxy/announce.ts";
import { type Installation, serviceProgram } from "./installation.ts";

const START_MS = 20_000;
/** Several agents can start it at once. All but one of the processes then end, just before that one is announced. */
const AFTER_EXIT_MS = 1500;

export const findService = (): Promise<Announcement | undefined> => findRunningProxy(runningServicePath());

/** The Node that installed leantail, unless an upgrade of Node has removed it. */
export const chooseNode = ({ node }: Installation): string => (existsSync(node) ? node : process.execPath);

/** The running service. It is started if need be. */
export async function ensureService(installation: Installation): Promise<Announcement> {
  let running = await findService();
  if (running) return running;
  const env = { ...process.env, LEANTAIL_HOME: resolve(home()) };
  const options = { detached: true, stdio: "ignore", cwd: home(), env, windowsHide: true } as const;
  let deadline = Date.now() + START_MS;
  const giveUpSoon = () => (deadline = Date.now() + AFTER_EXIT_MS);
  spawn(chooseNode(installation), [serviceProgram(installation)], options)
    .on("exit", giveUpSoon)
    .on("error", giveUpSoon)
    .unref();
  while (!running && Date.now() < deadline) running = await sleep(20).then(findService);
  if (running) return running;
  throw new LeantailError(
    "store_unavailable",
    `the service did not start on port ${installation.port}; see ${logPath("service")} and "leantail doctor", or run "leantail uninstall"`,
  );
}
