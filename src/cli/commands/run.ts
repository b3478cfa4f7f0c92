import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { Argument, type Command } from "commander";
import { AGENTS, type AgentName } from "../../agents/index.ts";
import type { Savings } from "../../agents/savings.ts";
import { followConfigFile } from "../../config/config-file.ts";
import { defaultConfigPath, runLogPath } from "../../config/home.ts";
import { plural } from "../../util/text.ts";
import { storeOption, upstreamOption } from "../options.ts";
import { logLine, short, tell } from "../output.ts";
import { loadConfig } from "../with-engine.ts";

export function addRun(program: Command): void {
  program
    .command("run")
    .description("run an agent through leantail, with the recall tools")
    .addArgument(new Argument("<agent>").choices(Object.keys(AGENTS)))
    .argument("[args...]", "passed to the agent; leantail's own options go before its name")
    .addOption(upstreamOption())
    .addOption(storeOption())
    .passThroughOptions()
    .action(async (name: AgentName, args: string[], options: { upstream?: string; store?: string }) => {
      // What is wrong with the settings is said now, while the screen is still ours.
      loadConfig();
      const { runAgent } = await import("../../agents/run-agent.ts");
      const config = followConfigFile(defaultConfigPath(), log);
      const { code, savings } = await runAgent({ name, args, ...options, config, log });
      tell(describe(savings));
      process.exitCode = code;
    });
}

function log(message: string): void {
  const file = runLogPath();
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    appendFileSync(file, logLine(message), { mode: 0o600 });
  } catch {
    // A full disk must not fail a request, and the screen is the agent's.
  }
}

function describe({ calls, untouched, leantail }: Savings): string {
  if (!calls) return "no model call went through leantail";
  const start = `${plural(calls, "call")} sent ${short(leantail.tokensSent)} tokens`;
  if (leantail.tokensSent === untouched.tokensSent) return `${start}, with nothing to cut yet`;
  const percent = Math.round(100 * (1 - leantail.bill / untouched.bill));
  return `${start} in place of ${short(untouched.tokensSent)}; net of the cache, the input cost about ${Math.abs(percent)}% ${percent < 0 ? "more" : "less"}`;
}
