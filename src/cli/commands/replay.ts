import { writeFileSync } from "node:fs";
import type { Command } from "commander";
import { notFound } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { addStats } from "../../engine/stats/add-stats.ts";
import { computeSavings } from "../../engine/stats/savings.ts";
import { checkOutput } from "../check-output.ts";
import { describeReplay } from "../describe-replay.ts";
import { offlineConfig } from "../for-each-log.ts";
import { jsonOption, sinceOption, text, wholeNumber } from "../options.ts";
import { print, printJson, tell } from "../output.ts";
import { listLogs, playLogs } from "../play-logs.ts";

/** With more logs than this, the command prints a hint on how to play fewer. */
const MANY_LOGS = 300;

export function addReplay(program: Command): void {
  program
    .command("replay")
    .description("show what leantail would have saved on your own sessions; needs no key and stores nothing")
    .argument("[files...]", "agents' logs or databases, or saved requests; without any, all in the usual places")
    .option("--model <name>", "use this model's window and prices, not the log's", text)
    .option("--usual-cache", "take the model's usual cache, where the log shows a longer one")
    .addOption(sinceOption())
    .option("--last <count>", "only the latest logs", wholeNumber(1))
    .option("--html <file>", "also write a report that stands alone", text)
    .addOption(jsonOption())
    .action(async (files, { model, usualCache, since = -Infinity, last, html, json }) => {
      const config = offlineConfig();
      const all = listLogs(files);
      checkOutput({ flag: "--html", out: html, inputs: all.map(({ file }) => file) });
      const latest = new Set(all.toSorted((a, b) => b.at - a.at).slice(0, last));
      const sources = all.filter((source) => latest.has(source) && source.at >= since);
      if (sources.length > MANY_LOGS)
        tell(`playing ${plural(sources.length, "log")}; --last 100 or --since 7d plays fewer`);

      const named = files.length > 0;
      const played = await playLogs({ sources, named, config, model, usualCache, keeps: html ? "ledger" : undefined });
      // Copying a log updates the file's time, so --since is checked again against the session's own time.
      const sessions = played.filter(({ source }) => source.at >= since);
      if (!sessions.length) {
        if (process.exitCode) return;
        const when = since === -Infinity ? "" : " in that time";
        throw notFound(`no log that was read has a model call${when}`);
      }
      if (html) {
        const { renderReport } = await import("../../dashboard/report.ts");
        writeFileSync(html, renderReport(sessions, config), { mode: 0o600 });
      }
      if (json)
        printJson({
          total: computeSavings(addStats(sessions.map(({ stats }) => stats))),
          sessions: sessions.map(({ source, format, replay }) => ({ ...source, format, ...replay })),
        });
      else
        print(
          describeReplay(sessions, { byFile: named, config }),
          "",
          '"leantail bill --logs" shows where the rest of the bill goes, and what else would make it smaller.',
          html ? `Wrote ${html}.` : "Add --html FILE for a report with a chart of each session.",
        );
    });
}
