import { homedir } from "node:os";
import type { Command } from "commander";
import { defaultConfigPath, defaultStore } from "../../config/home.ts";
import { isKnownModel, modelProfile } from "../../config/models.ts";
import { findPrices } from "../../config/prices.ts";
import type { Config } from "../../config/schema.ts";
import { checkAgents } from "../../doctor/check-agents.ts";
import { checkRunning } from "../../doctor/check-running.ts";
import { checkSettings } from "../../doctor/check-settings.ts";
import { checkStore } from "../../doctor/check-store.ts";
import type { Finding } from "../../doctor/finding.ts";
import { budgetsFor } from "../../policy/budgets.ts";
import { money } from "../../util/figures.ts";
import { formatCount, plural } from "../../util/text.ts";
import { jsonOption, storeOption, text } from "../options.ts";
import { indent, print, printJson, table } from "../output.ts";

export function addDoctor(program: Command): void {
  program
    .command("doctor")
    .description("check the settings, the store and the installed agents, and say how to fix what is wrong")
    .option("--model <name>", "print the budgets in force for this model", text, "claude-sonnet-4-6")
    .addOption(storeOption())
    .addOption(jsonOption())
    .action(async ({ model, store = defaultStore(), json }: { model: string; store?: string; json?: boolean }) => {
      const { env } = process;
      const { config, findings: ofSettings } = checkSettings(defaultConfigPath(), env);
      const where = { env, home: homedir(), cwd: process.cwd() };
      const findings: Finding[] = [
        ...ofSettings,
        ...(await checkStore(store, config)),
        ...(await checkRunning(where)),
        ...checkAgents(where),
      ];
      if (!isKnownModel(model, config)) {
        const fix = `leantail config set models.${model}.context_length TOKENS`;
        findings.push({ subject: "model", status: "warning", detail: `the window of ${model} is a guess`, fix });
      }
      const { thresholdTokens, tailTokens } = budgetsFor(model, config);
      if (config.compression.enabled && thresholdTokens <= tailTokens) {
        const detail = `the threshold of ${model} is no larger than its tail, so no compaction can get under it`;
        findings.push({
          subject: "model",
          status: "warning",
          detail,
          fix: "raise compression.threshold or threshold_tokens",
        });
      }
      const faults = findings.filter(({ status }) => status === "fault").length;
      if (faults) process.exitCode = 1;
      if (json) return printJson({ findings, model, budgets: budgetsFor(model, config) });
      const rows = findings.flatMap(({ status, subject, detail, fix }) => [
        [status, subject, detail],
        ...(fix ? [["", "", `fix: ${fix}`]] : []),
      ]);
      print(table(rows, Infinity), "", `In force for ${model}:`, indent(describeBudgets(model, config)), "");
      print(faults ? `${plural(faults, "fault")} to fix.` : "Nothing stops leantail from working.");
    });
}

function describeBudgets(model: string, config: Config): string {
  const { contextLength, thresholdTokens, tailTokens, tailCeiling } = budgetsFor(model, config);
  const { cacheRead, cacheWrite, cacheTtlMs, bindsThinking } = modelProfile(model, config);
  const prices = findPrices(model, config, 0);
  const ratio = (value: number) => `${Number(value.toFixed(3))}×`;
  const rows = [
    ["window", `${formatCount(contextLength)} tokens`],
    ["threshold", `${formatCount(thresholdTokens)} tokens`],
    [
      `${config.compression.tail_mode} tail`,
      `${formatCount(tailTokens)} tokens, and at most ${formatCount(tailCeiling)}`,
    ],
    ["cache", `reads ${ratio(cacheRead)}, writes ${ratio(cacheWrite)}, lasts ${formatCount(cacheTtlMs / 1000)} s`],
    [
      "price",
      prices
        ? `${money(prices.input * 1e6)} in and ${money(prices.output * 1e6)} out, for a million tokens`
        : "not known",
    ],
    ["thinking", bindsThinking ? "bound to its prefix, so a cut removes it" : "survives a cut"],
  ];
  return table(rows, Infinity);
}
