import { rmSync } from "node:fs";
import type { Server } from "node:net";
import { homedir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { appendToLog } from "../../base/config/append-to-log.ts";
import { followConfigFile } from "../../base/config/config-file.ts";
import { defaultConfigPath } from "../../base/config/home.ts";
import { AGENTS } from "../index.ts";
import { type RunSetup, startRunProxy } from "./run-proxy.ts";

// The program that keeps a run's proxy going after `leantail run` has exited, for as long as a background job uses it.

const CHECK_MS = 5000;
/** An agent restarts a job now and then, so one check that finds none running proves nothing. */
const IDLE_CHECKS = 6;
const log = appendToLog("run");

async function keep(setup: RunSetup, listener: Server): Promise<void> {
  const { name, args, cwd, folder } = setup;
  const plan = AGENTS[name].plan({ args, env: process.env, cwd, home: homedir() });
  const { background } = plan;
  const config = followConfigFile(defaultConfigPath(), log);
  const proxy = await startRunProxy(setup, { plan, listener, config, log });
  process.send?.("listening");
  let stopped = false;
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => (stopped = true));
  for (let idle = 0; idle < IDLE_CHECKS && !stopped; ) {
    await sleep(CHECK_MS);
    idle = background?.findJobs(folder) === "running" ? 0 : idle + 1;
  }
  // A stopped job can be started again at any time, and then has to do without this proxy.
  if (background?.findJobs(folder)) background.disconnect(folder);
  else rmSync(folder, { recursive: true, force: true });
  await proxy.close();
}

process.once("message", keep);
process.send?.("ready");
