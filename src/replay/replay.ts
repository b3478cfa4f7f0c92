import { modelProfile } from "../config/models.ts";
import { findPrices } from "../config/prices.ts";
import type { Config } from "../config/schema.ts";
import type { Engine, View } from "../engine/engine.ts";
import type { Recording } from "../logs/recording.ts";
import type { ViewFigures } from "../policy/view-figures.ts";
import { chooseTitle } from "../store/new-rows.ts";
import type { JsonObject } from "../util/json.ts";
import { sum } from "../util/lists.ts";
import { type KeptAlive, LENGTHS, listPings, withPings } from "./keep-alive.ts";
import type { Totals } from "./meter.ts";
import { play, playAsRecorded, playUntouched, type Score } from "./play.ts";
import type { Player } from "./players.ts";
import { enginePlayer } from "./players.ts";
import { policyPlayer } from "./policy-player.ts";
import { type PreparedRecording, prepareRecording } from "./prepare-recording.ts";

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
  untouched: Score;
  recorded?: Totals;
  leantail: Score;
  /** The same under each length of keep-alive. */
  keepAlive: KeptAlive[];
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
  /** The proxy never pings for one. */
  isSubAgent?: boolean;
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
  const playWith = createPinger(prepared, config, options.isSubAgent);
  const { score: lean } = await playWith(config.cache.keep_alive_minutes, player);
  const keepAlive: KeptAlive[] = [];
  for (const minutes of LENGTHS) {
    const { score, pings } = await playWith(minutes, policyPlayer({ recording: prepared, config }));
    keepAlive.push({ minutes, pings, bill: Math.round(score.bill), dollars: score.dollars });
  }
  const models = [...new Set(recording.calls.map(({ model }) => model))];
  const recorded = playAsRecorded(prepared, config);
  return {
    title: chooseTitle(prepared.transcript),
    model: prepared.transcript.conversation.model,
    unpriced: models.filter((model) => !findPrices(model, config, 0)),
    estimatedPrices: models.filter((model) => modelProfile(model, config).isPriceEstimated),
    modelCalls: recording.calls.length,
    toolCalls: recording.toolCalls,
    hostCompactions: recording.hostCompactions,
    evictions: cuts.evict,
    compactions: cuts.compact,
    untouched: rounded(playUntouched(prepared, config)),
    recorded: recorded && rounded(recorded),
    leantail: rounded(lean),
    keepAlive,
  };
}

/** Plays a session under some length of keep-alive. Lengths that bridge the same pauses share one play. */
function createPinger(recording: PreparedRecording, config: Config, isSubAgent = false) {
  const played = new Map<string, { score: Score; promptTokens: number[] }>();
  return async (minutes: number, player: Player) => {
    const pings = listPings(recording, config, isSubAgent ? 0 : minutes);
    const pingedAt = pings.map((one) => one.pingedAt);
    const key = pingedAt.map(Boolean).join();
    const promptTokens: number[] = [];
    const onCall = (tokens: number) => promptTokens.push(tokens);
    const run = played.get(key) ?? { score: await play({ recording, config, player, pingedAt, onCall }), promptTokens };
    played.set(key, run);
    return { score: withPings(run.score, run.promptTokens, pings), pings: sum(pings, ({ count }) => count) };
  };
}
