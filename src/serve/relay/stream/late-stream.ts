import { endsWithin } from "../../../base/ends-within.ts";
import { errorMessage, HttpError } from "../../../base/errors.ts";
import { asObject, asString, isObject, tryParseExact } from "../../../base/json.ts";
import { oneLine } from "../../../base/text.ts";
import type { Replies } from "../../../formats/codec.ts";
import { type ModelReply, readWhole } from "../reply.ts";
import { type Piece, parseEvent, pieceWith } from "./events.ts";

/** The rest of a stream whose status has gone out. It pings until the reply comes, and a failure ends it as an error event. */
export function lateStream(pending: Promise<ModelReply>, replies: Replies, pingMs: number): AsyncGenerator<Piece> {
  // Caught here, as the client may never read far enough to start the generator.
  const reply = pending.catch(
    (error: unknown) => `${error instanceof HttpError ? "leantail: " : ""}${errorMessage(error)}`,
  );
  return pingUntil(reply, replies, pingMs);
}

async function* pingUntil(
  pending: Promise<ModelReply | string>,
  replies: Replies,
  pingMs: number,
): AsyncGenerator<Piece> {
  do yield pieceWith([parseEvent(replies.ping)]);
  while (!(await endsWithin(pending, pingMs)));

  const reply = await pending;
  if (typeof reply !== "string" && reply.status === 200) return yield* reply.body;
  const [status, text] = typeof reply === "string" ? [502, reply] : [reply.status, String(await readWhole(reply))];
  const body = asObject(tryParseExact(text));
  const message = oneLine(asString(body.message) || text, 500) || `the upstream answered with status ${status}`;
  yield pieceWith([
    parseEvent(replies.errorEvent(isObject(body.error) ? body : replies.errorBody({ status, message }))),
  ]);
}
