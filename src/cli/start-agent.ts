import type { RunOptions } from "../agents/run/run-agent.ts";
import { appendToLog } from "../base/config/append-to-log.ts";
import { followConfigFile } from "../base/config/config-file.ts";
import { defaultConfigPath } from "../base/config/home.ts";
import { describeRun } from "./describe-run.ts";
import { loadConfig } from "./load-config.ts";
import { tell } from "./output.ts";

/** Runs an agent on this terminal, says what was saved, and takes its exit code. */
export async function startAgent(options: Omit<RunOptions, "config" | "log" | "tell">): Promise<void> {
  // Loading the settings prints any faults in them, which must happen before the agent takes over the terminal.
  loadConfig();
  const { runAgent } = await import("../agents/run/run-agent.ts");
  const log = appendToLog("run");
  const config = followConfigFile(defaultConfigPath(), log);
  const { code, stats } = await runAgent({ ...options, config, log, tell });
  if (stats)
    tell(`${describeRun(stats)}${options.handover && stats.calls ? "; the hand-over counts in what was sent" : ""}`);
  process.exitCode = code;
}
