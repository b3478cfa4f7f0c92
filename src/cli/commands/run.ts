import { Argument, type Command } from "commander";
import { type AgentName, RUNNABLE } from "../../agents/index.ts";
import { policyOption, storeOption, upstreamOption } from "../options.ts";
import { startAgent } from "../start-agent.ts";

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
    .action((name: AgentName, args: string[], options) => startAgent({ ...options, name, args }));
}
