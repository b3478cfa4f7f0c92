import { isKnownModel } from "../../base/config/models.ts";
import type { Config } from "../../base/config/schema.ts";
import { budgetsFor } from "../../core/policy/budgets.ts";
import type { Finding } from "./finding.ts";

export function checkModel(model: string, config: Config): Finding[] {
  const findings: Finding[] = [];
  if (!isKnownModel(model, config)) {
    const fix = `leantail config set models.${model}.context_length TOKENS`;
    findings.push({
      subject: "model",
      status: "warning",
      detail: `the window of ${model} is a guess, unless its upstream lists one under /models`,
      fix,
    });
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
  return findings;
}
