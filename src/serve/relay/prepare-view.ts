import { errorMessage, HttpError } from "../../base/errors.ts";
import type { EngineCall } from "../../engine/engine.ts";
import { readClock, whose } from "../../engine/events/events.ts";
import type { ModelCall } from "./context.ts";
import { asHttpError } from "./errors.ts";
import type { JobOptions } from "./jobs/index.ts";
import { LACKS, type Prepared } from "./jobs/prepare.ts";

/**
 * Asks the engine for the view. Undefined where it can give none, and the client's bytes must go as they came. `rounds`
 * and `correction` set a later round or try apart from the client's own request.
 */
export async function prepareView(
  call: ModelCall,
  { onStream, ...later }: Pick<EngineCall, "rounds" | "correction" | "guess"> & Pick<JobOptions, "onStream">,
): Promise<Prepared | undefined> {
  const { context, request, body, facts } = call;
  const waitsSince = readClock();
  function goAsItCame(cause: "unreadable" | "bug", message: string): undefined {
    context.emit?.({ type: "fallback", ...whose(facts.caller), to: "as_it_came", cause });
    context.log(message);
  }
  const prepare = context.steps.reduceRight(
    (next, step) => () => step.prepare?.(call, next) ?? next(),
    () => call.runJob("prepare", { ...facts, ...later, waitsSince }, { body, signal: request.signal, onStream }),
  );
  try {
    const prepared = await prepare();
    if (prepared.kind === "side" || later.guess === "trial") return prepared;
    facts.placedIn = prepared.view.sessionId;
    for (const step of context.steps) step.onView?.(call, prepared);
    return prepared;
  } catch (error) {
    request.signal.throwIfAborted();
    const { status, message } = asHttpError(error);
    if (status === LACKS.request) return goAsItCame("unreadable", `passed on a body that is ${message}`);
    // The engine has judged the faults that it knows. What is left is a crash, and a hidden round has no bytes to fall back on.
    if (status !== 500 || later.rounds) throw new HttpError(status, message);
    return goAsItCame("bug", `the engine failed (${errorMessage(error)}); the request goes on as it came`);
  }
}
