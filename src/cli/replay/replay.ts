import { buildRequest, type Recording } from "../../agents/logs/recording.ts";
import { CONVENTIONS } from "../../agents/traits.ts";
import type { Config } from "../../base/config/schema.ts";
import { dumpOfRequest } from "../../engine/archive/dump-of-request.ts";
import { addCosts } from "../../engine/stats/add-stats.ts";
import { type Figures, priceBills } from "../../engine/stats/price-bills.ts";
import type { Saved, Stats } from "../../engine/stats/stats.ts";
import { tally } from "../../engine/stats/tally.ts";
import { chooseTitle } from "../../store/describe-session.ts";
import type { SessionDump } from "../../store/rows.ts";
import { idOfLog } from "../../store/session-id.ts";
import { followInstructions } from "../bill/count-instructions.ts";
import { type KeptAlive, LENGTHS } from "./keep-alive.ts";
import { type Score, type Totals, toTotals } from "./play.ts";
import { type PlayedLedger, playLedgers } from "./play-ledger.ts";
import { prepareRecording } from "./prepare-recording.ts";

/** A played session, as `--json` prints it. */
export interface Replay {
  title: string;
  model: string;
  /** The models that the dollars leave out. */
  unpriced: string[];
  estimatedPrices: string[];
  modelCalls: number;
  toolCalls: number;
  hostCompactions: number;
  evictions: number;
  compactions: number;
  /** Without leantail: what the agent sent, and its own compactions. */
  baseline: Totals;
  saved: Saved;
  /** With the whole history on every call. */
  untouched: Score;
  /** The same as `baseline`, where that comes from the log. */
  recorded?: Totals;
  leantail: Score;
  /** The same under each length of keep-alive. */
  keepAlive: KeptAlive[];
}

export interface Played {
  replay: Replay;
  /** The figures that `replay` was made from, and the ledger that those were counted from. */
  stats: Stats;
  ledger: Figures;
  /** The tokens of instruction files in the history of each view, by its id. */
  instructions(): Map<string, number>;
  /** The session with its views, to put into a store. `undatedAt` is the time of messages that have none. */
  dump(undatedAt?: number): SessionDump;
}

/** What leantail would have done to a recorded session. The replies stay as they were recorded. */
export async function replay(options: {
  recording: Recording;
  config: Config;
  sessionId?: string;
  /** How many of the first calls another log has too. They are not counted. */
  copiedCalls?: number;
  /** The proxy never pings for one. */
  isSubAgent?: boolean;
  /** The lengths of keep-alive to compare, in minutes. */
  lengths?: number[];
}): Promise<Played> {
  // What it would have done does not depend on whether it is switched on today.
  const config: Config = { ...options.config, mode: "cut" };
  const { copiedCalls = 0, isSubAgent, lengths = LENGTHS } = options;
  const recording = prepareRecording(options.recording);
  const { transcript, calls } = recording;
  const sessionId = options.sessionId ?? idOfLog(transcript);
  const inEffect = (minutes: number) => (isSubAgent ? 0 : minutes);
  const own = config.cache.keep_alive_minutes;
  const ledgerUnder = await playLedgers({
    recording,
    config,
    sessionId,
    copiedCalls,
    lengths: [own, ...lengths].map(inEffect),
  });
  const ledger = ledgerUnder(inEffect(own));
  const stats = tally({ sessionId, ledger, config });
  const keepAlive = lengths.map((minutes): KeptAlive => {
    const priced = priceBills(ledgerUnder(inEffect(minutes)), config);
    const { inputUnits, dollars } = addCosts(priced.map(({ billed }) => billed));
    return { minutes, pings: priced.filter(({ bill }) => bill.ping).length, bill: Math.round(inputUnits), dollars };
  });
  const copiedMessages = copiedCalls && (calls[copiedCalls]?.messages ?? Infinity);
  const compactions = stats.cuts.filter(({ kind }) => kind === "compact").length;
  return {
    replay: {
      title: chooseTitle(transcript),
      model: transcript.conversation.model,
      unpriced: stats.unpriced,
      estimatedPrices: stats.estimatedPrices,
      modelCalls: stats.calls,
      toolCalls: recording.toolCalls - transcript.calls.filter(({ message }) => message.index < copiedMessages).length,
      hostCompactions: recording.hostCompactions,
      evictions: stats.cuts.length - compactions,
      compactions,
      ...toScores(ledger, stats),
      keepAlive,
    },
    stats,
    ledger: { views: ledger.views, bills: ledger.bills },
    instructions: () => followInstructions(recording, ledger.views),
    dump(undatedAt) {
      const { wire: format, times } = recording;
      const dump = dumpOfRequest({
        format,
        request: buildRequest(recording),
        sessionId,
        times,
        undatedAt,
        conventions: CONVENTIONS,
      });
      const views = ledger.views.map((view) => ({ ...view, frame: dump.session.frame }));
      return { ...dump, views, bills: ledger.bills, cuts: ledger.cuts };
    },
  };
}

function toScores(
  { views, bills, score: countScore }: PlayedLedger,
  stats: Stats,
): Pick<Replay, "baseline" | "saved" | "untouched" | "recorded" | "leantail"> {
  const score = countScore();
  const { factsNeeded = 0, factsInView = 0 } = stats.played ?? {};
  const usagesOf = (side: "untouched" | "recorded") => views.flatMap(({ played }) => played?.[side] ?? []);
  const recorded = usagesOf("recorded");
  const baseline = toTotals(stats.directEstimate, recorded.length ? recorded : usagesOf("untouched"));
  return {
    baseline,
    saved: stats.savedAgainstDirect,
    untouched: {
      ...score,
      ...toTotals(stats.untouchedEstimate, usagesOf("untouched")),
      cuts: 0,
      factsNeeded,
      factsInView: factsNeeded,
      lettersInView: score.lettersSaid,
    },
    recorded: recorded.length ? baseline : undefined,
    leantail: { ...score, ...toTotals(stats.billed, bills), cuts: stats.cuts.length, factsNeeded, factsInView },
  };
}
