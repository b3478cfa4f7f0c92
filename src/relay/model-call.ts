import { errorMessage, HttpError } from "../util/errors.ts";
import { isSideRequest, readSessionLabel } from "./client-hints.ts";
import type { ClientRequest, RelayContext } from "./context.ts";
import { asHttpError } from "./errors.ts";
import type { JobOptions, RunJob } from "./jobs/index.ts";
import type { Prepared, PrepareInput } from "./jobs/prepare.ts";
import type { Route } from "./route.ts";

/** A client's request to a model route, with its body received. */
export interface ModelCall {
  context: RelayContext;
  route: Route;
  request: ClientRequest;
  /** Where it goes. */
  url: URL;
  body: Uint8Array[];
  runJob: RunJob;
}

/** What sets a later try or a later round apart from the client's own request. */
export type FollowUp = Pick<PrepareInput, "rounds" | "correction">;

/** Asks the engine for the view. Undefined where it can give none, and the client's bytes must go as they came. */
export async function prepareView(
  { context, route, request, body, runJob }: ModelCall,
  { onStream, ...followUp }: FollowUp & Pick<JobOptions, "onStream">,
): Promise<Prepared | undefined> {
  const { headers, signal } = request;
  const input = {
    format: route.format,
    contentEncoding: headers.get("content-encoding"),
    sessionId: readSessionLabel(route, headers),
    run: route.run,
    isSide: isSideRequest(route, headers),
    ...followUp,
  };
  try {
    const prepared = await runJob("prepare", input, { body, signal, onStream });
    if (!prepared) context.log(`passed on a body that is not a request in the ${route.format} format`);
    else if (prepared.kind !== "side") context.onView?.(prepared.view.sessionId, prepared.view.stats);
    return prepared;
  } catch (error) {
    signal.throwIfAborted();
    // The engine has judged the faults that it knows. What is left is a crash, and a hidden round has no bytes to fall back on.
    const { status, message } = asHttpError(error);
    if (status !== 500 || followUp.rounds) throw new HttpError(status, message);
    context.log(`the engine failed (${errorMessage(error)}); the request goes on as it came`);
    return undefined;
  }
}
