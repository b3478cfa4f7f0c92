import { homedir } from "node:os";
import type { Command } from "commander";
import { defaultConfigPath, defaultStore } from "../../base/config/home.ts";
import { modelProfile } from "../../base/config/models.ts";
import type { Config } from "../../base/config/schema.ts";
import { money } from "../../base/figures.ts";
import { formatCount, plural } from "../../base/text.ts";
import { budgetsFor } from "../../core/policy/budgets.ts";
import { describeFindings } from "../describe-findings.ts";
import { checkAgents } from "../doctor/check-agents.ts";
import { checkModel } from "../doctor/check-model.ts";
import { checkRunning } from "../doctor/check-running.ts";
import { checkSettings } from "../doctor/check-settings.ts";
import { checkStore } from "../doctor/check-store.ts";
import type { Finding } from "../doctor/finding.ts";
import { addLiveOptions, type LiveOptions } from "../live/consent.ts";
import { jsonOption, storeOption, text } from "../options.ts";
import { indent, print, printJson, table } from "../output.ts";

export function addDoctor(program: Command): void {
  const command = program
    .command("doctor")
    .description("check the settings, the store and the installed agents, and say how to fix what is wrong")
    .option("--model <name>", "the model whose figures to print, or to call with --live", text, "claude-sonnet-4-6")
    .addOption(storeOption())
    .addOption(jsonOption());
  addLiveOptions(command, { does: "instead, check what leantail assumes against your own provider", cap: 3 }).action(
    async (options: LiveOptions & { store?: string }) => {
      if (options.live) return (await import("../live/doctor.ts")).doctorLive(options);
      const { model, store = defaultStore(), json } = options;
      const { env } = process;
      const { config, findings: ofSettings } = checkSettings(defaultConfigPath(), env, process.cwd());
      const where = { env, home: homedir(), cwd: process.cwd() };
      const findings: Finding[] = [
        ...ofSettings,
        ...(await checkStore(store, config)),
        ...(await checkRunning(where)),
        ...(await checkAgents(where)),
        ...checkModel(model, config),
      ];
      const faults = findings.filter(({ status }) => status === "fault").length;
      if (faults) process.exitCode = 1;
      if (json)
        return printJson({
          findings,
          model,
          budgets: budgetsFor(model, config),
          sources: modelProfile(model, config).sources,
        });
      print(describeFindings(findings), "", `In force for ${model}:`, indent(describeBudgets(model, config)), "");
      print(faults ? `${plural(faults, "fault")} to fix.` : "Nothing stops leantail from working.");
    },
  );
}

function describeBudgets(model: string, config: Config): string {
  const { contextLength, thresholdTokens, tailTokens, tailCeiling } = budgetsFor(model, config);
  const { cacheRead, cacheWrite, cacheTtlMs, bindsThinking, tiers, sources } = modelProfile(model, config);
  const ratio = (value: number) => `${Number(value.toFixed(3))}×`;
  const rows = [
    ["window", `${formatCount(contextLength)} tokens`, sources.window],
    ["threshold", `${formatCount(thresholdTokens)} tokens`],
    [
      `${config.compression.tail_mode} tail`,
      `${formatCount(tailTokens)} tokens, and at most ${formatCount(tailCeiling)}`,
    ],
    ["cache", `reads ${ratio(cacheRead)}, writes ${ratio(cacheWrite)}`, sources.cache],
    ["", `lasts ${formatCount(cacheTtlMs / 1000)} s`, sources.lifetime],
    ...tiers.map(({ above, input, output }, index) => [
      index ? "" : "price",
      `${money(input)} in and ${money(output)} out, ${index ? `above ${formatCount(above)}` : "for a million"} tokens`,
      index ? "" : sources.price,
    ]),
    ...(tiers.length ? [] : [["price", "not known"]]),
    ["thinking", bindsThinking ? "bound to its prefix, so a cut removes it" : "survives a cut"],
  ];
  return table(rows, Infinity);
}
