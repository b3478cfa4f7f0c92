import { errorMessage, HttpError } from "../../base/errors.ts";
import { bodyLimit } from "../../base/limits.ts";
import { sum } from "../../base/lists.ts";
import { findCloudAt } from "../../formats/providers/clouds.ts";
import { isClaudeLogin } from "../../formats/providers/credentials.ts";
import { isCompressed } from "./bodies.ts";
import type { ModelCall } from "./context.ts";
import { asHttpError } from "./errors.ts";
import { type Identity, identify } from "./identify.ts";
import type { JobOptions } from "./jobs/index.ts";
import type { Prepared, PrepareInput } from "./jobs/prepare.ts";
import type { BodyFormat } from "./jobs/read-body.ts";
import { followedUnder } from "./route.ts";

/** JSON usually shrinks by less than this. A body that has shrunk by more gets more room, step by step. */
const USUAL_COMPRESSION = 8;

export function createModelCall(received: Omit<ModelCall, keyof Identity | "cloud" | "room" | "runJob">): ModelCall {
  const { context, route, url, request, body } = received;
  const factor = isCompressed(request.headers.get("content-encoding")) ? USUAL_COMPRESSION : 1;
  const room = Math.min(sum(body, ({ length }) => length) * factor, bodyLimit(context.config().limits).most);
  return {
    ...received,
    ...identify(received),
    cloud: route.cloud ?? findCloudAt(url),
    room,
    runJob: context.jobsFor(room),
  };
}

export const describeBody = ({ route, request }: ModelCall): BodyFormat => ({
  format: route.format,
  contentEncoding: request.headers.get("content-encoding"),
  path: route.path,
});

/** Runs the job until it has all that it needs. */
async function runPrepare(call: ModelCall, input: Omit<PrepareInput, "room">, options: JobOptions) {
  const { context } = call;
  // No cloud lists windows beside its model routes.
  const listedWindows = call.cloud ? undefined : context.windows?.known(call);
  for (;;) {
    await context.lease?.growTo(call.room);
    const prepared = await call.runJob("prepare", { ...input, listedWindows, room: call.room }, options);
    if (prepared === "needs more room") {
      call.room = Math.min(Math.max(call.room * 4, 2 ** 20), bodyLimit(context.config().limits).most);
      call.runJob = context.jobsFor(call.room);
    } else if (prepared && "needsWindowOf" in prepared)
      listedWindows?.set(prepared.needsWindowOf, (await context.windows?.ask(call, prepared.needsWindowOf)) ?? 0);
    else return prepared;
  }
}

/** What sets a later try or a later round apart from the client's own request. */
type FollowUp = Pick<PrepareInput, "rounds" | "correction">;

/** Asks the engine for the view. Undefined where it can give none, and the client's bytes must go as they came. */
export async function prepareView(
  call: ModelCall,
  { onStream, ...followUp }: FollowUp & Pick<JobOptions, "onStream">,
): Promise<Prepared | undefined> {
  const { context, route, request, body, caller, placedIn } = call;
  const { headers, signal } = request;
  const input = {
    ...describeBody(call),
    streams: route.streams,
    cloud: call.cloud,
    reportedModels: call.cloud && context.reportedModels?.at(call.url),
    caller,
    placedIn,
    toolsOverMcp: Boolean(route.run) && !context.withoutMcp,
    isClaudeLogin: isClaudeLogin(headers),
    watch: context.watch,
    isSubAgent: call.isSubAgent,
    isSide: call.isSide,
    client: call.client,
    ...followUp,
  };
  try {
    const prepared = await runPrepare(call, input, { body, signal, onStream });
    if (!prepared) context.log(`passed on a body that is not a request in the ${route.format} format`);
    else if (prepared.kind !== "side") {
      call.placedIn = prepared.view.sessionId;
      context.onView?.(prepared.view, caller);
      const run = followedUnder(route);
      if (run) context.runs?.sawRequest(run, call.placedIn, caller.label);
    }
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
