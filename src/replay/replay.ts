import type { Engine, View } from "../engine.ts";
import type { Recording } from "../logs/recording.ts";
import type { JsonObject } from "../util/json.ts";
import type { Totals } from "./meter.ts";
import { play, playAsRecorded, playUntouched, type Score } from "./play.ts";
import { leanPlayer } from "./players.ts";
import { stage } from "./stage.ts";

export interface Replay {
  model: string;
  modelCalls: number;
  toolCalls: number;
  hostCompactions: number;
  evictions: number;
  compactions: number;
  untouched: Score;
  recorded?: Totals;
  leantail: Score;
}

export const rounded = <T extends Totals>(totals: T): T => ({
  ...totals,
  bill: Math.round(totals.bill),
  tokensSent: Math.round(totals.tokensSent),
  peakTokens: Math.round(totals.peakTokens),
});

/** What the engine would have done to a recorded session. The replies stay as they were recorded. */
export async function replay(options: {
  recording: Recording;
  engine: Engine;
  onView: (view: View<JsonObject>) => void;
}): Promise<Replay> {
  const { recording, engine, onView } = options;
  const staged = stage(recording);
  const cuts = { none: 0, evict: 0, compact: 0 };
  const player = leanPlayer(staged, engine, (view) => {
    cuts[view.stats.cut]++;
    onView(view);
  });
  const lean = await play({ stage: staged, config: engine.config, player, onCall: () => {} });
  const recorded = playAsRecorded(staged, engine.config);
  return {
    model: staged.transcript.conversation.model,
    modelCalls: recording.calls.length,
    toolCalls: recording.toolCalls,
    hostCompactions: recording.hostCompactions,
    evictions: cuts.evict,
    compactions: cuts.compact,
    untouched: rounded(playUntouched(staged, engine.config)),
    recorded: recorded && rounded(recorded),
    leantail: rounded(lean),
  };
}
