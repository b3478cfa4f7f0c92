import { errorMessage } from "../../base/errors.ts";
import { asObject, type JsonObject, tryParse } from "../../base/json.ts";
import type { RunningRounds } from "../../engine/engine.ts";
import { type Replies, wholeCounts } from "../../formats/codec.ts";
import { wireCodecFor } from "../../formats/index.ts";
import { decoded } from "./bodies.ts";
import type { ModelCall } from "./context.ts";
import type { Prepared } from "./jobs/prepare.ts";
import { type Repair, repair } from "./repair.ts";
import { type ModelReply, readError, readWhole, withWholeBody } from "./reply.ts";
import { withEvents, withoutEvents } from "./stream/events.ts";
import { fromFrames, hasFrames } from "./stream/frames.ts";
import { keepReplyId } from "./stream/keep-reply-id.ts";
import { lateStream } from "./stream/late-stream.ts";
import { afterOpening } from "./stream/opening.ts";
import { watchUsage } from "./stream/watch-usage.ts";
import { forward } from "./upstream.ts";

const INDEX_AFTER_MS = 5;

interface Attempt {
  rounds?: RunningRounds;
  /** Set on the second try, which is the last. `opened` says that the client has had the opening of a stream. */
  retry?: { opened: boolean } & Pick<Repair, "confirm">;
}

export async function sendAsItCame({ context, url, request, body }: ModelCall): Promise<ModelReply> {
  const reply = await forward({ url, request, body: Buffer.concat(body) }, context.upstream.send);
  return { ...reply, body: withoutEvents(reply.body), isStream: false };
}

/** Sends a view upstream and relays the reply. A refusal that another view can mend gets one more try. */
export async function exchange(
  call: ModelCall,
  prepared: Prepared,
  { rounds, retry }: Attempt = {},
): Promise<ModelReply> {
  const { replies } = wireCodecFor(call.route.format);
  const at = Date.now();
  const reply = await send(call, prepared).finally(() => indexSoon(call, prepared));
  if (reply.status >= 400) {
    const { bytes, isWhole } = await readError(reply);
    if (!isWhole) reply.headers.delete("content-length");
    // A limit may have lost its last digits, so nothing is learnt from a part.
    const refusal = withWholeBody(reply, bytes);
    const repaired =
      isWhole && !retry && (await repair(call, prepared, { error: String(bytes), status: reply.status, rounds }));
    if (!repaired) return refusal;
    const { mended, confirm } = repaired;
    const second = await exchange(call, mended, { rounds, retry: { opened: false, confirm } });
    // After a wrong guess, the client gets the answer to its own request.
    return confirm && second.status >= 400 ? refusal : second;
  }
  if (reply.status !== 200) return reply;
  for (const step of call.context.steps) step.onAccepted?.(call, prepared, { reply, at });

  const taken = retry?.confirm ? await confirmUnlessFailed(reply, replies, retry.confirm) : reply;
  const body = watchUsage(taken, replies, (usage, model) => observe(call, prepared, { usage, model }));
  const { opening } = replies;
  if (!reply.isStream || !opening) return { ...reply, body };

  const intercept = async (event: JsonObject, first?: JsonObject) => {
    const error = !retry && opening.errorIn(event);
    const repaired = error ? await repair(call, prepared, { error: JSON.stringify(error), rounds }) : undefined;
    if (!repaired) return undefined;
    const { mended, confirm } = repaired;
    const again = exchange(call, mended, { rounds, retry: { opened: Boolean(first), confirm } });
    const rest = lateStream(again, replies, call.context.pingMs);
    // The client never sees the opening of a later round.
    const id = first && !rounds && opening.idIn(first);
    return id
      ? keepReplyId({ body: rest, replies, id, onReplaced: (real) => saveAlias(call, mended, id, real) })
      : rest;
  };
  reply.headers.delete("content-length");
  return { ...reply, body: afterOpening({ body, isOpening: opening.includes, dropOpening: retry?.opened, intercept }) };
}

/** Some servers answer 200 and refuse in the body. So a guess is proven only by the start of a real reply. */
async function confirmUnlessFailed(reply: ModelReply, replies: Replies, confirm: () => Promise<void>) {
  const intercept = async (first: JsonObject) => {
    if (!replies.isFailure(first) && !replies.opening?.errorIn(first)) await confirm();
    return undefined;
  };
  if (reply.isStream) {
    reply.headers.delete("content-length");
    const isOpening = (event: JsonObject) => replies.opening?.includes(event) ?? false;
    return { ...reply, body: afterOpening({ body: reply.body, isOpening, intercept }) };
  }
  const bytes = await readWhole(reply);
  await intercept(asObject(tryParse(String(bytes))));
  return withWholeBody(reply, bytes);
}

async function send(
  { context, route, url, request, body: sent }: ModelCall,
  { body, streamed }: Prepared,
): Promise<ModelReply> {
  const headers = {
    "accept-encoding": "identity",
    "content-length": undefined,
    ...(body && { "content-encoding": undefined }),
  };
  const reply = decoded(
    await forward({ url, request, body: body ?? Buffer.concat(sent), headers }, context.upstream.send),
  );
  // ChatGPT sends its streams with no content type.
  const isStream = streamed && reply.status === 200 && !reply.headers.get("content-type")?.includes("json");
  if (isStream && route.framing && hasFrames(reply.headers))
    return { ...reply, isStream, body: fromFrames(reply.body, route.framing, wireCodecFor(route.format).replies) };
  return { ...reply, isStream, body: isStream ? withEvents(reply.body) : withoutEvents(reply.body) };
}

/** Lets a later request continue, by the id that the client knows, a reply that the provider holds under another. */
async function saveAlias(
  { route, runJob, context }: ModelCall,
  { view, settings }: Prepared,
  id: string,
  real: string,
) {
  const lastId = wireCodecFor(route.format).rounds.held?.replyId({ id: real }, settings);
  if (!lastId) return;
  const rounds = [{ parent: id, key: id, lastId, items: [], answers: [] }];
  await runJob("saveRounds", { rounds, sessionId: view.sessionId }).catch((error: unknown) =>
    context.log(errorMessage(error)),
  );
}

/** The provider's first bytes go to the client first. If this fails, the next request or search does the indexing. */
function indexSoon({ runJob }: ModelCall, { view, kind }: Prepared): void {
  if (kind !== "side") setTimeout(() => runJob("index", view.sessionId).catch(() => {}), INDEX_AFTER_MS).unref();
}

function observe(call: ModelCall, prepared: Prepared, reported: { usage: JsonObject; model: string }): void {
  const [{ context, route, runJob }, { view, kind, ownName }] = [call, prepared];
  const codec = wireCodecFor(route.format);
  const [usage, isSum] = [wholeCounts(codec.readUsage(reported.usage)), codec.sumsRounds?.(reported.usage)];
  for (const step of context.steps) step.onUsage?.(call, prepared, { usage, model: reported.model });
  const reportedModel = ownName && reported.model;
  // A side request has no stored view to say that it was free, so it would be priced by its model's name.
  const isFree = kind === "side" && call.facts.listed?.answers.get(view.model)?.isSelfHosted;
  if (!usage.promptTokens || isFree) return;
  runJob("observe", { view, usage, isSum, reportedModel, side: kind === "side" }).catch((error: unknown) =>
    context.log(errorMessage(error)),
  );
}
