import { Argument, type Command } from "commander";
import { type AgentName, RUNNABLE } from "../../agents/index.ts";
import { appendToLog } from "../../base/config/append-to-log.ts";
import { followConfigFile } from "../../base/config/config-file.ts";
import { defaultConfigPath } from "../../base/config/home.ts";
import { lessOrMore, short } from "../../base/figures.ts";
import { plural } from "../../base/text.ts";
import type { Stats } from "../../engine/stats/stats.ts";
import { loadConfig } from "../load-config.ts";
import { policyOption, storeOption, upstreamOption } from "../options.ts";
import { tell } from "../output.ts";

export function addRun(program: Command): void {
  program
    .command("run")
    .description("run an agent through leantail, with the recall tools")
    .addArgument(new Argument("<agent>").choices(RUNNABLE))
    .argument("[args...]", "passed to the agent; leantail's own options go before its name")
    .option("--watch", "send every request as it came, and only estimate what would be saved")
    .addOption(upstreamOption())
    .addOption(storeOption())
    .addOption(policyOption())
    .passThroughOptions()
    .action(
      async (
        name: AgentName,
        args: string[],
        options: { upstream?: string; store?: string; watch?: boolean; withoutOrgPolicy?: boolean },
      ) => {
        // Loading the settings prints any faults in them, which must happen before the agent takes over the terminal.
        loadConfig();
        const { runAgent } = await import("../../agents/run/run-agent.ts");
        const log = appendToLog("run");
        const config = followConfigFile(defaultConfigPath(), log);
        const { code, stats } = await runAgent({ name, args, ...options, config, log, tell });
        if (stats) tell(describe(stats));
        process.exitCode = code;
      },
    );
}

function describe(stats: Stats): string {
  const { calls, billed, untouchedEstimate, savedEstimate, directEstimate, savedAgainstDirect, cuts } = stats;
  if (!calls) return "no model call went through leantail";
  if (!billed.replies) return `${plural(calls, "call")} went through leantail, and the provider reported no usage`;
  const start = `${plural(calls, "call")} sent ${short(billed.promptTokens)} tokens`;
  const { watched } = stats;
  if (watched.calls === calls)
    return `${start} as they came; with ${plural(watched.cuts.length, "cut")}, they would have cost about ${lessOrMore(watched.wouldSave.share)}`;
  if (!cuts.length && savedEstimate.tokens <= 0) return `${start}, with nothing to cut yet`;
  if (directEstimate.compactions)
    return `${start} in place of ${short(directEstimate.promptTokens)}; net of the cache, they cost about ${lessOrMore(savedAgainstDirect.share)} against the agent's own ${plural(directEstimate.compactions, "compaction")}, and ${lessOrMore(savedEstimate.share)} against the whole history`;
  return `${start} in place of ${short(untouchedEstimate.promptTokens)}; net of the cache, they cost about ${lessOrMore(savedEstimate.share)}`;
}
