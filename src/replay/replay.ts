import { findPrices } from "../config/prices.ts";
import type { Config } from "../config/schema.ts";
import type { Engine, View } from "../engine/engine.ts";
import type { Recording } from "../logs/recording.ts";
import type { ViewFigures } from "../policy/view-figures.ts";
import { chooseTitle } from "../store/new-rows.ts";
import type { JsonObject } from "../util/json.ts";
import type { Totals } from "./meter.ts";
import { play, playAsRecorded, playUntouched, type Score } from "./play.ts";
import { enginePlayer } from "./players.ts";
import { policyPlayer } from "./policy-player.ts";
import { prepareRecording } from "./prepare-recording.ts";

export interface Replay {
  title: string;
  model: string;
  /** The models that the dollars leave out. */
  unpriced: string[];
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

/**
 * What leantail would have done to a recorded session. The replies stay as they were recorded. With `through` it goes
 * through a whole engine, and ends up in its store.
 */
export async function replay(options: {
  recording: Recording;
  config: Config;
  through?: { engine: Engine; onView?(view: View<JsonObject>): void };
  onEntry?(entry: ViewFigures, at: number): void;
}): Promise<Replay> {
  const { recording, config, through, onEntry } = options;
  const prepared = prepareRecording(recording);
  const cuts = { none: 0, evict: 0, compact: 0 };
  const player = through
    ? enginePlayer(prepared, through.engine, (view) => {
        cuts[view.stats.cut]++;
        through.onView?.(view);
      })
    : policyPlayer({ recording: prepared, config, onCut: (kind) => cuts[kind]++, onEntry });
  const lean = await play({ recording: prepared, config, player });
  const recorded = playAsRecorded(prepared, config);
  return {
    title: chooseTitle(prepared.transcript),
    model: prepared.transcript.conversation.model,
    unpriced: [...new Set(recording.calls.map(({ model }) => model))].filter((model) => !findPrices(model, config, 0)),
    modelCalls: recording.calls.length,
    toolCalls: recording.toolCalls,
    hostCompactions: recording.hostCompactions,
    evictions: cuts.evict,
    compactions: cuts.compact,
    untouched: rounded(playUntouched(prepared, config)),
    recorded: recorded && rounded(recorded),
    leantail: rounded(lean),
  };
}
