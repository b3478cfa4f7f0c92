import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import type { Command } from "commander";
import { findLogs, usualPlaces } from "../../logs/find-logs.ts";
import { cannotRead, type LogSource, NO_MESSAGES, sourcesOrSkip } from "../../logs/read-log.ts";
import { LeantailError } from "../../util/errors.ts";
import { plural } from "../../util/text.ts";
import { checkOutput } from "../check-output.ts";
import { describeReplay } from "../describe-replay.ts";
import { offlineConfig } from "../for-each-log.ts";
import { jsonOption, sinceOption, text, wholeNumber } from "../options.ts";
import { print, printJson, tell, withProgress } from "../output.ts";
import { warn } from "../with-engine.ts";

/** With more logs than this, the command prints a hint on how to play fewer. */
const MANY_LOGS = 300;

interface Options {
  model?: string;
  usualCache?: boolean;
  since?: number;
  last?: number;
  html?: string;
  json?: boolean;
}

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
    .action(replayLogs);
}

function discover(): LogSource[] {
  const places = usualPlaces({ env: process.env, home: homedir(), cwd: process.cwd() });
  const found = places.flatMap((place) => findLogs(place, (why) => tell(`${why}; skipped`)));
  if (found.length) return found.sort((a, b) => b.at - a.at);
  const folders = places.map(({ folder }) => folder).join(", ");
  throw new LeantailError("not_found", `found no agent's logs in ${folders}; name some files, or try "leantail demo"`);
}

async function replayLogs(
  files: string[],
  { model, usualCache, since = -Infinity, last, html, json }: Options,
): Promise<void> {
  const config = offlineConfig();
  // An unreadable log fails the command only if the user named it. One that was found by searching is skipped.
  const fail = (why: string) => {
    tell(files.length ? why : `${why}; skipped`);
    if (files.length) process.exitCode = 1;
  };
  const all = files.length ? files.flatMap((file) => sourcesOrSkip(file, fail)) : discover();
  checkOutput(
    "--html",
    html,
    all.map(({ file }) => file),
  );
  const latest = new Set(all.toSorted((a, b) => b.at - a.at).slice(0, last));
  const sources = all.filter((source) => latest.has(source) && source.at >= since);
  if (sources.length > MANY_LOGS)
    tell(`playing ${plural(sources.length, "log")}; --last 100 or --since 7d plays fewer`);

  const { replayAll } = await import("../../replay/replay-all.ts");
  const outcomes = await withProgress(plural(sources.length, "log"), sources.length, (onDone) =>
    replayAll({ sources, config, model, usualCache, entries: Boolean(html), onDone }),
  );
  for (const { source, sessions, warnings, fault } of outcomes) {
    warnings.forEach(warn);
    if (fault) fail(fault);
    else if (!sessions.length && files.length && !source.session) fail(cannotRead(source, NO_MESSAGES).message);
  }
  const sessions = outcomes
    .flatMap((outcome) => outcome.sessions)
    // Copying a log updates the file's time, so --since is checked again against the session's own time.
    .filter(({ modelCalls, at }) => (modelCalls || files.length) && at >= since);
  if (!sessions.length) {
    if (process.exitCode) return;
    const when = since === -Infinity ? "" : " in that time";
    throw new LeantailError("not_found", `no log that was read has a model call${when}`);
  }
  if (html) {
    const { renderReport } = await import("../../dashboard/report.ts");
    writeFileSync(html, renderReport(sessions, config), { mode: 0o600 });
  }
  if (json) printJson({ sessions: sessions.map(({ entries, ...session }) => session) });
  else
    print(
      describeReplay(sessions, { byFile: files.length > 0 }),
      "",
      html ? `Wrote ${html}.` : "Add --html FILE for a report with a chart of each session.",
    );
}
