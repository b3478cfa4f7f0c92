import type { Recording } from "../../agents/logs/recording.ts";
import { CONVENTIONS } from "../../agents/traits.ts";
import type { Config } from "../../base/config/schema.ts";
import { sum } from "../../base/lists.ts";
import { ReadingMemory } from "../../engine/memory.ts";
import { createNarrator } from "../../engine/narrative/narrator.ts";
import { openStore } from "../../store/open-store.ts";
import { play, type Score, scoreUntouched } from "./play.ts";
import { clearingPlayer, enginePlayer, type Player } from "./players.ts";
import { type PreparedRecording, prepareRecording } from "./prepare-recording.ts";

interface PolicyInputs {
  recording: PreparedRecording;
  config: Config;
  onCall(): void;
}

/** One row of the comparison. */
export type Policy = (inputs: PolicyInputs) => Promise<Score>;

export const byRule =
  (create: (recording: PreparedRecording) => Player): Policy =>
  (inputs) =>
    play({ ...inputs, player: create(inputs.recording) });

/** A policy that runs the real engine, with these settings laid over the user's. */
function byEngine(
  compression: Partial<Config["compression"]>,
  eviction: Partial<Config["eviction"]>,
  recall?: Partial<Config["recall"]>,
): Policy {
  return async (inputs) => {
    const given = inputs.config;
    const config = {
      ...given,
      compression: { ...given.compression, ...compression },
      eviction: { ...given.eviction, ...eviction },
      recall: { ...given.recall, ...recall },
    };
    const store = await openStore(":memory:");
    const memory = new ReadingMemory();
    const quiet = () => {};
    try {
      return await play({
        ...inputs,
        player: enginePlayer(inputs.recording, {
          store,
          config,
          warn: quiet,
          reader: memory.readerFor(),
          conventions: CONVENTIONS,
          narrator: createNarrator({ log: quiet }),
        }),
      });
    } finally {
      memory.clear();
      await store.close();
    }
  };
}

/** These two differ only in their reminders. */
export const REMINDED = { with: "leantail, lean", without: "lean, no reminders" };

export const POLICIES: Record<string, Policy> = {
  [REMINDED.with]: byEngine({ enabled: true, tail_mode: "lean" }, { enabled: true }),
  [REMINDED.without]: byEngine({ enabled: true, tail_mode: "lean" }, { enabled: true }, { remind_tokens: 0 }),
  "leantail, legacy": byEngine({ enabled: true, tail_mode: "legacy" }, { enabled: true }),
  "eviction alone": byEngine({ enabled: false }, { enabled: true }),
  "compaction alone": byEngine({ enabled: true, tail_mode: "lean" }, { enabled: false }),
  "mask all but 10 results": byRule((prepared) => clearingPlayer(prepared, { trigger: 0, keep: 10 })),
  "clear results at 100K": byRule((prepared) => clearingPlayer(prepared, { trigger: 100_000, keep: 3 })),
};

export interface Evaluation {
  modelCalls: number;
  /** By policy. The first is "untouched". */
  scores: Record<string, Score>;
}

export async function evaluate(options: {
  recording: Recording;
  config: Config;
  onCall(): void;
  policies?: Record<string, Policy>;
}): Promise<Evaluation> {
  const { recording, config, onCall, policies = POLICIES } = options;
  const prepared = prepareRecording(recording);
  const scores: Record<string, Score> = { untouched: scoreUntouched(prepared, config) };
  for (const [name, policy] of Object.entries(policies))
    scores[name] = await policy({ recording: prepared, config, onCall });
  return { modelCalls: recording.calls.length, scores };
}

export interface Standing extends Score {
  policy: string;
  /** The policy's bill divided by the untouched history's: for all sessions together, and for the worst session. */
  billRatio: number;
  worstBillRatio: number;
  meanTokens: number;
}

/** Each policy's scores, summed over the sessions. */
export function comparePolicies(sessions: Evaluation[]): Standing[] {
  const total = (policy: string, key: keyof Score) => sum(sessions, ({ scores }) => scores[policy]?.[key] ?? 0);
  const most = (measure: (scores: Evaluation["scores"]) => number) =>
    Math.max(...sessions.map(({ scores }) => measure(scores) || 0));
  return Object.keys(sessions[0]?.scores ?? {}).map((policy) => ({
    policy,
    bill: total(policy, "bill"),
    dollars: total(policy, "dollars"),
    billRatio: total(policy, "bill") / total("untouched", "bill") || 1,
    worstBillRatio: most((scores) => Number(scores[policy]?.bill) / Number(scores.untouched?.bill)) || 1,
    tokensSent: total(policy, "tokensSent"),
    meanTokens: Math.round(total(policy, "tokensSent") / sum(sessions, ({ modelCalls }) => modelCalls)) || 0,
    peakTokens: most((scores) => Number(scores[policy]?.peakTokens)),
    cuts: total(policy, "cuts"),
    factsNeeded: total(policy, "factsNeeded"),
    factsInView: total(policy, "factsInView"),
    lettersSaid: total(policy, "lettersSaid"),
    lettersInView: total(policy, "lettersInView"),
    searches: total(policy, "searches"),
    searchesThatFound: total(policy, "searchesThatFound"),
  }));
}
