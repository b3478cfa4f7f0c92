import { Argument, type Command } from "commander";
import { type AgentName, RUNNABLE } from "../../agents/index.ts";
import { appendToLog } from "../../base/config/append-to-log.ts";
import { followConfigFile } from "../../base/config/config-file.ts";
import { defaultConfigPath } from "../../base/config/home.ts";
import { describeRun } from "../describe-run.ts";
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
        if (stats) tell(describeRun(stats));
        process.exitCode = code;
      },
    );
}
