import { homedir } from "node:os";
import { findLogs, usualPlaces } from "../agents/logs/find-logs.ts";
import { cannotRead, type LogSource, NO_MESSAGES, sourcesOrSkip, withoutRepeats } from "../agents/logs/read-log.ts";
import { notFound } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import { tell, warn, withProgress } from "./output.ts";
import type { ReplayedSession, Task } from "./replay/worker.ts";

/** An unreadable log fails the command only if the user named it. One that was found by searching is skipped. */
function reportFault(why: string, named: boolean): void {
  tell(named ? why : `${why}; skipped`);
  if (named) process.exitCode = 1;
}

/** The logs in these files, or without any, all in the usual places. */
export function listLogs(files: string[]): LogSource[] {
  if (files.length)
    return withoutRepeats(files).flatMap((file) => sourcesOrSkip(file, (why) => reportFault(why, true)));
  const places = usualPlaces({ env: process.env, home: homedir(), cwd: process.cwd() });
  const found = places.flatMap((place) => findLogs(place, (why) => reportFault(why, false)));
  if (found.length) return found.sort((a, b) => b.at - a.at);
  const folders = places.map(({ folder }) => folder).join(", ");
  throw notFound(`found no agent's logs in ${folders}; name some files, or try "leantail demo"`);
}

/** Plays logs with a progress bar, and prints what was wrong with any. `named` says that the user named the files. */
export async function playLogs(
  options: Omit<Task, "source" | "copiedCalls"> & { sources: LogSource[]; named: boolean },
): Promise<ReplayedSession[]> {
  const { named, ...task } = options;
  const { replayAll } = await import("./replay/replay-all.ts");
  const { length } = task.sources;
  const outcomes = await withProgress(plural(length, "log"), length, (onDone) => replayAll({ ...task, onDone }));
  for (const { source, sessions, warnings, fault } of outcomes) {
    warnings.forEach(warn);
    if (fault) reportFault(fault, named);
    else if (!sessions.length && named && !source.session) reportFault(cannotRead(source, NO_MESSAGES).message, named);
  }
  return outcomes.flatMap(({ sessions }) => sessions).filter(({ stats }) => stats.calls || named);
}
