import type { Config } from "../config/schema.ts";
import { cannotRead, type LogSource, loadRecords, parseLogs } from "../logs/read-log.ts";
import { withModel, withUsualCache } from "../logs/recording.ts";
import type { ViewFigures } from "../policy/view-figures.ts";
import { type Replay, replay } from "./replay.ts";

export interface Task {
  source: LogSource;
  config: Config;
  model?: string;
  usualCache?: boolean;
  /** Keep each call's figures, for a report. */
  entries: boolean;
}

export interface ReplayedSession extends Replay, LogSource {
  format: string;
  entries?: { entry: ViewFigures; at: number }[];
}

export interface Outcome {
  source: LogSource;
  sessions: ReplayedSession[];
  warnings: string[];
  /** Why the log could not be played. */
  fault?: string;
}

/** Plays one log, in a thread of its own. */
export default async function replayLog({ source, config, model, usualCache, entries: keeps }: Task): Promise<Outcome> {
  const outcome: Outcome = { source, sessions: [], warnings: [] };
  try {
    for (const log of parseLogs(loadRecords(source, (message) => outcome.warnings.push(message)))) {
      const entries: ReplayedSession["entries"] = keeps ? [] : undefined;
      const onEntry = entries && ((entry: ViewFigures, at: number) => entries.push({ entry, at }));
      const played = await replay({
        recording: withModel(usualCache ? withUsualCache(log) : log, model),
        config,
        onEntry,
        isSubAgent: /[/\\]subagents[/\\]/.test(source.file),
      });
      outcome.sessions.push({ ...source, at: log.times.at(-1) || source.at, format: log.format, ...played, entries });
    }
    return outcome;
  } catch (error) {
    return { ...outcome, fault: cannotRead(source, error).message };
  }
}
