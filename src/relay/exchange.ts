import type { RunningRounds } from "../engine/engine.ts";
import { wholeCounts } from "../formats/codec.ts";
import { wireCodecFor } from "../formats/index.ts";
import { errorMessage } from "../util/errors.ts";
import type { JsonObject } from "../util/json.ts";
import { decoded } from "./bodies.ts";
import type { Prepared } from "./jobs/prepare.ts";
import { describeRefusal, learnFromRefusal } from "./learn-from-refusal.ts";
import { type ModelCall, prepareView } from "./model-call.ts";
import { type ModelReply, readWhole, withWholeBody } from "./reply.ts";
import { withEvents, withoutEvents } from "./stream/events.ts";
import { lateStream } from "./stream/late-stream.ts";
import { afterOpening } from "./stream/opening.ts";
import { watchSearches } from "./stream/watch-searches.ts";
import { watchUsage } from "./stream/watch-usage.ts";
import { forward } from "./upstream.ts";

const INDEX_AFTER_MS = 5;

interface Attempt {
  rounds?: RunningRounds;
  /** Set on the second try, which is the last. `opened` says that the client has had the opening of a stream. */
  retry?: { opened: boolean };
}

export async function sendAsItCame({ context, url, request, body }: ModelCall): Promise<ModelReply> {
  const reply = await forward({ context, url, request, body: Buffer.concat(body) });
  return { ...reply, body: withoutEvents(reply.body), isStream: false };
}

/** Sends a view upstream and relays the reply. A refusal that another view can mend gets one more try. */
export async function exchange(
  call: ModelCall,
  prepared: Prepared,
  { rounds, retry }: Attempt = {},
): Promise<ModelReply> {
  const { replies } = wireCodecFor(call.route.format);
  const reply = await send(call, prepared).finally(() => indexSoon(call, prepared));
  if ((reply.status === 400 || reply.status === 413) && !retry) {
    const refusal = await readWhole(reply);
    const mended = await repair(call, prepared, { error: String(refusal), status: reply.status, rounds });
    return mended ? exchange(call, mended, { rounds, retry: { opened: false } }) : withWholeBody(reply, refusal);
  }
  if (reply.status !== 200) return reply;

  const [{ run }, { runs }] = [call.route, call.context];
  if (run && runs)
    reply.body = watchSearches({ ...reply }, (text) => runs.sawSearchCall(run, prepared.view.sessionId, text));
  const body = watchUsage(reply, replies, (usage) => observe(call, prepared, usage));
  const { opening } = replies;
  if (!reply.isStream || !opening) return { ...reply, body };

  const intercept = async (event: JsonObject, opened: boolean) => {
    const error = !retry && opening.errorIn(event);
    const mended = error ? await repair(call, prepared, { error: JSON.stringify(error), rounds }) : undefined;
    return mended && lateStream(exchange(call, mended, { rounds, retry: { opened } }), replies, call.context.pingMs);
  };
  reply.headers.delete("content-length");
  return { ...reply, body: afterOpening({ body, isOpening: opening.includes, dropOpening: retry?.opened, intercept }) };
}

async function send(
  { context, url, request, body: sent }: ModelCall,
  { body, streamed }: Prepared,
): Promise<ModelReply> {
  const headers = {
    "accept-encoding": "identity",
    "content-length": undefined,
    ...(body && { "content-encoding": undefined }),
  };
  const reply = decoded(await forward({ context, url, request, body: body ?? Buffer.concat(sent), headers }));
  // ChatGPT sends its streams with no content type.
  const isStream = streamed && reply.status === 200 && !reply.headers.get("content-type")?.includes("json");
  return { ...reply, isStream, body: isStream ? withEvents(reply.body) : withoutEvents(reply.body) };
}

/** The provider's first bytes go to the client first. If this fails, the next request or search does the indexing. */
function indexSoon({ runJob }: ModelCall, { view, kind }: Prepared): void {
  if (kind !== "side") setTimeout(() => runJob("index", view.sessionId).catch(() => {}), INDEX_AFTER_MS).unref();
}

function observe({ context, route, runJob }: ModelCall, { view, kind }: Prepared, reported: JsonObject): void {
  const usage = wholeCounts(wireCodecFor(route.format).readUsage(reported));
  context.onUsage?.(usage);
  if (!usage.promptTokens) return;
  runJob("observe", { view, usage, side: kind === "side" }).catch((error: unknown) => context.log(errorMessage(error)));
}

async function repair(
  call: ModelCall,
  refused: Prepared,
  { error, status, rounds }: { error: string; status?: number; rounds?: RunningRounds },
) {
  // A 413 often comes from a server in front of the provider, in words of its own.
  const refusal =
    wireCodecFor(call.route.format).endpoint.readRefusal(error) ?? (status === 413 && ({ of: "bytes" } as const));
  if (!refusal) return undefined;
  const mended = await prepareView(call, { rounds, correction: learnFromRefusal(refusal, refused) });
  const none = new Uint8Array();
  const changed = mended && Buffer.compare(mended.body ?? none, refused.body ?? none) !== 0;
  call.context.log(
    `the provider refused ${describeRefusal(refusal)}; ${changed ? "retrying with a repaired view" : "no view can mend that"}`,
  );
  return changed ? mended : undefined;
}
