import { modelProfile } from "../config/models.ts";
import type { Config } from "../config/schema.ts";
import { assemble, type Engine, observeUsage, type View } from "../engine.ts";
import { readRequest } from "../formats/index.ts";
import { type RecordedCall, requestOf } from "../logs/recording.ts";
import { buildTranscript } from "../transcript/transcript.ts";
import type { JsonObject } from "../util/json.ts";
import { Meter, type Prefix, prefixesOf, type Totals } from "./meter.ts";
import type { Stage } from "./stage.ts";

/** A prompt under this share of the one before it shows that the agent compacted. */
const COMPACTED_SHARE = 0.9;

function meterFor({ transcript }: Stage, config: Config) {
  const meter = new Meter();
  const charge = ({ at, model: name }: RecordedCall, prefixes: Prefix[]) =>
    meter.charge({ prefixes, at, name, model: modelProfile(name, config, transcript.conversation.cache) });
  return { totals: meter.totals, charge };
}

/** The whole history on every call, however far past the window it grows. */
export function playUntouched(stage: Stage, config: Config): Totals {
  const { totals, charge } = meterFor(stage, config);
  const prefixes = prefixesOf(stage.transcript, stage.scale);
  for (const call of stage.calls) charge(call, prefixes.slice(0, call.messages + 1));
  return totals;
}

/**
 * What the agent really sent: the same history, less what it dropped wherever its reported prompt fell. Sizes are
 * estimated as for the other players, so that the error of the estimate does not pass for a saving.
 */
export function playAsRecorded(stage: Stage, config: Config): Totals | undefined {
  if (!stage.calls.some(({ promptTokens }) => promptTokens)) return undefined;
  const { totals, charge } = meterFor(stage, config);
  const whole = prefixesOf(stage.transcript, stage.scale);
  let prefixes = whole;
  let reported = 0;
  for (const call of stage.calls) {
    if (call.promptTokens && call.promptTokens < reported * COMPACTED_SHARE) {
      const dropped = (whole[call.messages]?.tokens ?? 0) - call.promptTokens;
      prefixes = whole.map((prefix, index) =>
        index ? { key: `${call.messages} ${prefix.key}`, tokens: prefix.tokens - dropped } : prefix,
      );
    }
    reported = call.promptTokens || reported;
    charge(call, prefixes.slice(0, call.messages + 1));
  }
  return totals;
}

/** Every call through the engine, as a client would make it. */
export async function playLean(
  stage: Stage,
  engine: Engine,
  onView: (view: View<JsonObject>) => void,
): Promise<Totals> {
  const { totals, charge } = meterFor(stage, engine.config);
  const { wire: format, times, scale } = stage;
  for (const call of stage.calls) {
    const view = await assemble(engine, { format, request: requestOf(stage, call), now: call.at }, { times });
    const promptTokens = charge(call, prefixesOf(buildTranscript(readRequest(format, view.request)), scale));
    await observeUsage(engine, view, { promptTokens, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 0 });
    onView(view);
  }
  return totals;
}
