import manifest from "../../../package.json" with { type: "json" };
import { modelProfile } from "../../base/config/models.ts";
import { errorMessage } from "../../base/errors.ts";
import { money } from "../../base/figures.ts";
import { plural } from "../../base/text.ts";
import { findProviderAt } from "../../formats/providers/credentials.ts";
import { describeFindings } from "../describe-findings.ts";
import type { Finding } from "../doctor/finding.ts";
import { loadConfig } from "../load-config.ts";
import { print, printJson, withProgress } from "../output.ts";
import { withEngine } from "../with-engine.ts";
import { checkAssumptions, SIZE, SUBJECTS } from "./check-assumptions.ts";
import { chooseTarget } from "./choose-target.ts";
import { askToSpend, type LiveOptions } from "./consent.ts";
import { learnServer } from "./learn-server.ts";
import { LiveModel } from "./live-model.ts";

export async function doctorLive(options: LiveOptions): Promise<void> {
  const settings = loadConfig();
  const target = chooseTarget(options, settings, process.env);
  const config = await learnServer(settings, target);
  const live = new LiveModel({ target, config, cap: options.maxDollars });
  const what = `about ${SIZE.calls} calls of a made-up conversation, with no text of yours`;
  await askToSpend(live, {
    what,
    cost: SIZE.calls * live.costOf(SIZE.promptTokens, SIZE.outputTokens),
    yes: options.yes,
  });

  const findings: Finding[] = [];
  await withEngine({ store: ":memory:", config }, (engine) =>
    withProgress(target.model, SUBJECTS.length, async (step) => {
      for await (const finding of checkAssumptions(live, { ...engine, warn() {} })) {
        findings.push(finding);
        step();
      }
    }),
  ).catch((error: unknown) => {
    // What was checked until then has been paid for.
    const detail = errorMessage(error).replaceAll(target.url.host, "…");
    findings.push({ subject: "stopped", status: "fault", detail });
  });
  const faults = findings.filter(({ status }) => status === "fault").length;
  if (faults) process.exitCode = 1;
  const { model, format, url } = target;
  // A gateway's address may be private.
  const provider = findProviderAt(url)?.name ?? "other";
  const about = { version: manifest.version, node: process.version, provider, format, model };
  if (options.json) return printJson({ ...about, assumed: modelProfile(model, config), findings, dollars: live.spent });
  const verdict = faults ? `${plural(faults, "check")} failed` : "No check failed";
  print(describeFindings(findings), "", `${verdict}. It cost about ${money(live.spent)}.`);
}
