import { observeUsage } from "../engine.ts";
import { wholeCounts } from "../formats/codec.ts";
import { codecFor } from "../formats/index.ts";
import { messageOf } from "../util/errors.ts";
import { stringifyExact } from "../util/exact-json.ts";
import type { JsonObject } from "../util/json.ts";
import { decoded, readAll, respond } from "./bodies.ts";
import { lateStream } from "./late-stream.ts";
import { afterOpening } from "./opening.ts";
import { type ModelCall, type Prepared, prepare } from "./prepare.ts";
import { lessonOf } from "./refusals.ts";
import { forward } from "./upstream.ts";
import { watchUsage } from "./watch-usage.ts";

/** Set on the second try, which is the last. `opened` says that the client has had the opening of a stream. */
type Retry = { opened: boolean };

// ChatGPT sends its streams with no content type.
export const isStream = ({ body }: ModelCall, headers: Headers): boolean =>
  body.stream === true && !headers.get("content-type")?.includes("json");

/** Sends a view upstream and relays the reply. A refusal that another view can mend gets one more try. */
export async function exchange(call: ModelCall, prepared: Prepared, retry?: Retry): Promise<Response> {
  const { proxy, route, request, url } = call;
  const { replies, readUsage } = codecFor(route.format);
  const edited = prepared.body !== call.sent;
  const reply = decoded(
    await forward({
      proxy,
      url,
      request,
      body: edited ? Buffer.from(stringifyExact(prepared.body)) : call.bytes,
      headers: {
        "accept-encoding": "identity",
        "content-length": undefined,
        ...(edited && { "content-encoding": undefined }),
      },
    }),
  );

  if (reply.status === 400 && !retry) {
    const refusal = await readAll(reply.body);
    const mended = await repair(call, prepared, refusal.toString());
    return mended ? exchange(call, mended, { opened: false }) : new Response(refusal, reply);
  }
  if (reply.status !== 200) return respond(reply, reply.body);

  const streamed = isStream(call, reply.headers);
  const report = (usage: JsonObject) => {
    const counts = wholeCounts(readUsage(usage));
    proxy.metrics?.countUsage(counts);
    if (!prepared.view) return;
    observeUsage(proxy.engine(), prepared.view, counts, call.side).catch((error) => proxy.log(messageOf(error)));
  };
  const body = watchUsage({ body: reply.body, streamed, replies, report });
  const { opening } = replies;
  if (!streamed || !opening) return respond(reply, body);

  const intercept = async (event: JsonObject, opened: boolean) => {
    const error = !retry && opening.errorIn(event);
    const mended = error ? await repair(call, prepared, JSON.stringify(error)) : undefined;
    return mended ? lateStream(exchange(call, mended, { opened }), replies, proxy.pingMs) : undefined;
  };
  reply.headers.delete("content-length");
  return respond(reply, afterOpening({ body, isOpening: opening.includes, dropOpening: retry?.opened, intercept }));
}

async function repair(call: ModelCall, refused: Prepared, error: string): Promise<Prepared | undefined> {
  const lesson = lessonOf(error, refused.view?.stats);
  if (!lesson) return undefined;
  const mended = await prepare(call, lesson);
  const changed = stringifyExact(mended.body) !== stringifyExact(refused.body);
  const what = lesson.bound ? "thinking that is bound to another prefix" : "the prompt as too long";
  call.proxy.log(
    `the provider refused ${what}; ${changed ? "retrying with a repaired view" : "no view can mend that"}`,
  );
  return changed ? mended : undefined;
}
