import type { Replies } from "../formats/codec.ts";
import { messageOf } from "../util/errors.ts";
import { asObject, isObject, tryParse } from "../util/json.ts";
import { oneLine } from "../util/text.ts";

/** Whether the work ends, well or badly, within `ms`. */
export function endsWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const ended = () => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(ended, ended);
  });
}

/** The rest of a stream whose status has gone out. It pings until the reply comes, and a failure ends it as an error event. */
export function lateStream(pending: Promise<Response>, replies: Replies, pingMs: number): AsyncGenerator<Uint8Array> {
  // Caught here, as the client may never read far enough to start the generator.
  const reply = pending.catch((error: unknown) => new Response(messageOf(error), { status: 502 }));
  return pingUntil(reply, replies, pingMs);
}

async function* pingUntil(reply: Promise<Response>, replies: Replies, pingMs: number): AsyncGenerator<Uint8Array> {
  do yield Buffer.from(replies.ping);
  while (!(await endsWithin(reply, pingMs)));

  const response = await reply;
  if (response.ok) return yield* response.body ?? [];
  const text = await response.text();
  const body = asObject(tryParse(text));
  const message = oneLine(text, 500) || `the upstream answered with status ${response.status}`;
  yield Buffer.from(
    replies.errorEvent(isObject(body.error) ? body : replies.errorBody({ status: response.status, message })),
  );
}
