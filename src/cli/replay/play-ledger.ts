import type { Config } from "../../base/config/schema.ts";
import type { Cut } from "../../core/policy/cut.ts";
import { computeViewStats } from "../../core/policy/stats.ts";
import { removedThinking } from "../../core/policy/thinking.ts";
import { measureView } from "../../core/policy/view-figures.ts";
import { hashText } from "../../core/transcript/hash.ts";
import type { Bill, SentView } from "../../store/rows.ts";
import { listPings } from "./keep-alive.ts";
import { toUsage } from "./meter.ts";
import { type Charge, play, playAsRecorded, playUntouched, type Score } from "./play.ts";
import { policyPlayer } from "./policy-player.ts";
import type { PreparedRecording } from "./prepare-recording.ts";

/** What a store would hold of a session's calls, had they been live. */
export interface PlayedLedger {
  views: Omit<SentView, "frame">[];
  bills: Bill[];
  cuts: Cut[];
  score: Score;
}

/**
 * Gives the function that plays a session under some minutes of keep-alive. The first `copiedCalls` are played, as later
 * cuts depend on them, but are left out of the ledger.
 */
export function createLedgerPlayer(options: {
  recording: PreparedRecording;
  config: Config;
  sessionId: string;
  copiedCalls: number;
}): (keepAliveMinutes: number) => Promise<PlayedLedger> {
  const { recording, config, sessionId, copiedCalls } = options;
  const [untouched, recorded] = [playUntouched(recording, config), playAsRecorded(recording, config)];

  async function playOnce(pingedAt: (number | undefined)[]) {
    const made: PlayedLedger["views"] = [];
    const cuts = new Map<string, Cut>();
    const charges: Charge[] = [];
    const player = policyPlayer({
      recording,
      config,
      onDecision(state, decision) {
        const { record, made: newCut } = decision;
        if (newCut) cuts.set(newCut.cut.id, newCut.cut);
        made.push({
          id: hashText(`${sessionId} ${made.length}`),
          at: record.at,
          format: recording.wire,
          lastNode: state.transcript.messages.at(-1)?.node ?? "",
          cut: record.cut,
          removedThinking: removedThinking(state.transcript, record),
          entry: measureView(state, decision, computeViewStats(state, decision)),
        });
      },
    });
    const score = await play({ recording, config, player, pingedAt, onCall: (charge) => charges.push(charge) });
    const calls = made.flatMap((view, index) => {
      const [charge, whole] = [charges[index], untouched[index]];
      if (index < copiedCalls || !charge || !whole) return [];
      const { usage, ...measured } = charge;
      return [
        { index, usage, view: { ...view, played: { ...measured, untouched: whole, recorded: recorded?.[index] } } },
      ];
    });
    return { calls, cuts: [...cuts.values()], score };
  }

  // Lengths of keep-alive that bridge the same pauses lead to the same cuts, so they share one play.
  const plays = new Map<string, ReturnType<typeof playOnce>>();
  return async (minutes) => {
    const pings = listPings(recording, config, minutes);
    const pingedAt = pings.map((one) => one.pingedAt);
    const key = pingedAt.map(Boolean).join();
    const playing = plays.get(key) ?? playOnce(pingedAt);
    plays.set(key, playing);
    const { calls, cuts, score } = await playing;
    const bills = calls.flatMap(({ index, usage, view: { id, at, entry } }): Bill[] => {
      const call = { view: id, at, model: entry.model };
      const ping = { ...call, ping: true, ...toUsage({ read: usage.promptTokens, written: 0 }) };
      return [{ ...call, ...usage }, ...Array.from({ length: pings[index]?.count ?? 0 }, () => ping)];
    });
    return { views: calls.map(({ view }) => view), bills, cuts, score };
  };
}
