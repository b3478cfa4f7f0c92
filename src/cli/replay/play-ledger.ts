import { readReported } from "../../agents/logs/recording.ts";
import type { Config } from "../../base/config/schema.ts";
import { oncePerObject } from "../../base/once-per-value.ts";
import { computeViewStats } from "../../core/policy/stats.ts";
import { removedThinking } from "../../core/policy/thinking.ts";
import { measureView } from "../../core/policy/view-figures.ts";
import { hashText } from "../../core/transcript/hash.ts";
import type { Usage } from "../../formats/codec.ts";
import type { Bill, SentView, StoredCut } from "../../store/rows.ts";
import { splitIntoRows } from "../../store/sql/cuts.ts";
import { listPings } from "./keep-alive.ts";
import { toUsage } from "./meter.ts";
import { playUntouched, type Score, startPlay } from "./play.ts";
import { playAsRecorded } from "./play-as-recorded.ts";
import { playReminders } from "./play-reminders.ts";
import { policyPlayers, type Step } from "./policy-player.ts";
import type { PreparedCall, PreparedRecording } from "./prepare-recording.ts";

/** What a store would hold of a session's calls, had they been live. */
export interface PlayedLedger {
  views: Omit<SentView, "frame">[];
  bills: Bill[];
  cuts: StoredCut[];
  score(): Score;
}

/**
 * Plays a session under each of these minutes of keep-alive, and gives the ledger for each. The first `copiedCalls` are
 * played, as later cuts depend on them, but are left out of the ledgers.
 */
export async function playLedgers(options: {
  recording: PreparedRecording;
  config: Config;
  sessionId: string;
  copiedCalls: number;
  lengths: number[];
}): Promise<(minutes: number) => PlayedLedger> {
  const { recording, config, sessionId, copiedCalls, lengths } = options;
  const [untouched, recorded] = [playUntouched(recording, config), playAsRecorded(recording, config)];
  const hasCache = !recorded || recorded.some(({ usage }) => usage.cacheReadTokens || usage.cacheWriteTokens);
  const chargeRecall = ({ promptTokens: read }: Usage, written: number): Usage => ({
    ...toUsage({ read, written }),
    ...(!hasCache && { cacheReadTokens: 0, cacheWriteTokens: 0 }),
  });
  const reminders = playReminders(recording);
  const createPlayer = policyPlayers(recording, config, reminders.remind);
  const describe = oncePerObject(({ state, decision }: Step) => ({
    at: decision.record.at,
    format: recording.wire,
    lastNode: state.transcript.messages.at(-1)?.node ?? "",
    cut: decision.record.cut,
    removedThinking: removedThinking(state.transcript, decision.record),
    entry: measureView(state, decision, computeViewStats(state, decision)),
  }));

  function startLedger(minutes: number) {
    const pings = listPings(recording, config, minutes);
    const cuts = new Map<string, StoredCut>();
    let sent: ReturnType<typeof describe>;
    const player = createPlayer((step) => {
      const cut = step.decision.reminded ?? step.decision.made?.cut;
      for (const row of cut ? splitIntoRows(cut) : []) cuts.set(row.id, row);
      sent = describe(step);
    });
    const { playCall, score } = startPlay({ recording, config, player, pingedAt: pings.map((one) => one.pingedAt) });
    const [views, bills]: [PlayedLedger["views"], Bill[]] = [[], []];
    return {
      async add(call: PreparedCall, index: number, id: string) {
        const { usage: modelled, recall, ...facts } = await playCall(call);
        const [whole, real] = [untouched[index], recorded?.[index]];
        if (index < copiedCalls || !whole) return;
        const usage = real?.correct(modelled, sent.entry.afterCut) ?? modelled;
        const played = {
          ...facts,
          recall: recall && chargeRecall(usage, recall.cacheWriteTokens),
          untouched: real?.correct(whole) ?? whole,
          recorded: real?.usage,
          compaction: real?.compaction,
          outputTokens: readReported(call)?.outputTokens,
        };
        views.push({ id, ...sent, played });
        const bill = { view: id, at: sent.at, model: sent.entry.model, tier: call.tier };
        bills.push({ ...bill, ...usage });
        for (let left = pings[index]?.count ?? 0; left > 0; left--)
          bills.push({ ...bill, ping: true, ...toUsage({ read: usage.promptTokens, written: 0 }) });
      },
      finish: (): PlayedLedger => ({ views, bills, cuts: [...cuts.values()], score }),
    };
  }

  // The plays take each call together, so that they share its work for as long as they agree.
  const ledgers = new Map(Array.from(new Set(lengths), (minutes) => [minutes, startLedger(minutes)]));
  try {
    for (const [index, call] of recording.calls.entries()) {
      const id = hashText(`${sessionId} ${index}`);
      for (const { add } of ledgers.values()) await add(call, index, id);
    }
  } finally {
    await reminders.close();
  }
  return (minutes) => (ledgers.get(minutes) as ReturnType<typeof startLedger>).finish();
}
