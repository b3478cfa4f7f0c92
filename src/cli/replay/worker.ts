import type { Lineage } from "../../agents/logs/forks.ts";
import { cannotRead, type LogSource, loadRecords, parseLogs } from "../../agents/logs/read-log.ts";
import { withModel, withUsualCache } from "../../agents/logs/recording.ts";
import type { Config } from "../../base/config/schema.ts";
import { hashText } from "../../core/transcript/hash.ts";
import type { SessionDump } from "../../store/rows.ts";
import { type Played, replay } from "./replay.ts";

export interface Task {
  source: LogSource;
  config: Config;
  model?: string;
  usualCache?: boolean;
  /** What to keep of each session beside its figures: its calls for a report, or all of it for a dashboard. */
  keeps?: "ledger" | "dump";
  /** For each of the log's sessions, how many of its first calls another log has too. */
  copiedCalls?: number[];
}

export interface ReplayedSession extends Pick<Played, "replay" | "stats">, Lineage {
  id: string;
  /** Its time is that of the session's last message. */
  source: LogSource;
  format: string;
  ledger?: Played["ledger"];
  instructions?: Map<string, number>;
  dump?: SessionDump;
}

export interface Outcome {
  source: LogSource;
  sessions: ReplayedSession[];
  warnings: string[];
  /** Why the log could not be played. */
  fault?: string;
}

/** Plays one log, in a thread of its own. */
export default async function replayLog(task: Task): Promise<Outcome> {
  const { source, config, model, usualCache, keeps, copiedCalls } = task;
  const outcome: Outcome = { source, sessions: [], warnings: [] };
  try {
    for (const [index, log] of parseLogs(loadRecords(source, (message) => outcome.warnings.push(message))).entries()) {
      const { format, origin } = log;
      const id = `s_${hashText(`${source.file} ${source.session} ${index}`).slice(0, 12)}`;
      const played = await replay({
        recording: withModel(usualCache ? withUsualCache(log) : log, model),
        config,
        sessionId: id,
        copiedCalls: copiedCalls?.[index],
        isSubAgent: origin.isSubAgent,
        // A dashboard shows no other lengths of keep-alive.
        lengths: keeps === "dump" ? [] : undefined,
      });
      const at = log.times.at(-1) || source.at;
      const dump = keeps === "dump" ? played.dump(at) : undefined;
      if (dump) Object.assign(dump.session, { agent: format, folder: origin.folder || dump.session.folder });
      outcome.sessions.push({
        id,
        source: { ...source, at },
        format,
        origin,
        calls: log.calls.map(({ id, at }) => ({ id, at })),
        replay: played.replay,
        stats: played.stats,
        ledger: keeps === "ledger" ? played.ledger : undefined,
        instructions: keeps === "ledger" ? played.instructions() : undefined,
        dump,
      });
    }
    return outcome;
  } catch (error) {
    return { ...outcome, fault: cannotRead(source, error).message };
  }
}
