import type { Controls } from "../../core/policy/mode.ts";
import type { Store } from "../../store/store.ts";
import type { EngineCall } from "../engine.ts";

/**
 * The controls that a request's session gains, if the request takes its run's hand-over. Only the run's first conversation
 * does: one that follows a `/clear` starts with nothing. From then on the session keeps it, as it does a pin.
 */
export async function takeHandover(
  store: Store,
  { handover, caller: { run, user }, kind }: EngineCall,
  controls: Controls | undefined,
): Promise<Controls | undefined> {
  if (!handover || !run || user || kind === "side" || controls?.handover?.at === handover.at) return undefined;
  return (await store.sessionsOfRun(run)).length ? undefined : { pins: [], ...controls, handover };
}
