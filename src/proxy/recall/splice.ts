import { codecFor } from "../../formats/index.ts";
import { parseExact, stringifyExact } from "../../util/exact-json.ts";
import { asObject, asString, isObject, tryParse } from "../../util/json.ts";
import { respond } from "../bodies.ts";
import { readEvents } from "../events.ts";
import { exchange, isStream } from "../exchange.ts";
import { lateStream } from "../late-stream.ts";
import type { ModelCall, Prepared } from "../prepare.ts";
import { ProxyError } from "../proxy.ts";
import { RecallLoop } from "./recall-loop.ts";

/** Like `exchange`, but the model's calls to the tools that the proxy added are answered here, and the client sees one reply. */
export async function exchangeWithRecall(call: ModelCall, prepared: Prepared): Promise<Response> {
  const first = await exchange(call, prepared);
  if (first.status !== 200 || !first.body || call.offer?.prefix === undefined || call.route.kind !== "turn")
    return first;
  const loop = new RecallLoop(call, prepared);
  if (!isStream(call, first.headers)) return joinWhole(loop, first);
  first.headers.delete("content-length");
  return respond(first, spliceStreams(call, loop, first.body));
}

async function joinWhole(loop: RecallLoop, response: Response): Promise<Response> {
  if (response.status !== 200) return response;
  const bytes = Buffer.from(await response.arrayBuffer());
  const text = bytes.toString();
  const reply = isObject(tryParse(text)) ? asObject(parseExact(text)) : undefined;
  const outcome = reply && !reply.error ? await loop.take(reply) : "plain";
  if (outcome === "plain") return new Response(bytes, response);
  if (outcome === "again") return joinWhole(loop, await loop.next());
  response.headers.delete("content-length");
  return new Response(stringifyExact(await loop.finish()), response);
}

async function* spliceStreams(
  call: ModelCall,
  loop: RecallLoop,
  first: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  const { rounds, replies } = codecFor(call.route.format);
  const splicer = rounds.splicer(loop.isOurs);
  let body = first;
  for (let round = 1; ; round++) {
    let closing = "";
    let failed = false;
    for await (const events of readEvents(body)) {
      const texts = events.flatMap(({ raw, data, json }) => {
        failed ||= Boolean(json && (json.error || /^(error|response\.failed)$/.test(asString(json.type))));
        if (json) return splicer.feed(json).map((event) => (event === json ? raw : replies.event(event)));
        if (data !== "[DONE]") return [raw];
        closing = raw;
        return [];
      });
      if (texts.length) yield Buffer.from(texts.join(""));
    }
    const reply = splicer.endRound();
    if (!reply && !failed && round > 1) throw new ProxyError(502, "the stream of a recall round ended early");
    const outcome = reply && !failed ? await loop.take(reply) : "plain";
    if (outcome === "again") body = lateStream(loop.next(), replies, call.proxy.pingMs);
    else {
      const ending = outcome === "done" ? splicer.finish(await loop.finish()).map(replies.event) : [];
      return yield Buffer.from(ending.join("") + closing);
    }
  }
}
