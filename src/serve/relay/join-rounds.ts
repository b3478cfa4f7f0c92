import { HttpError } from "../../base/errors.ts";
import { parseExact, stringifyExact } from "../../base/exact-json.ts";
import { asObject, isObject, type JsonObject, tryParse } from "../../base/json.ts";
import { wireCodecFor } from "../../formats/index.ts";
import type { ModelCall } from "./context.ts";
import type { Prepared } from "./jobs/prepare.ts";
import { RecallRounds } from "./recall-rounds.ts";
import { type ModelReply, readWhole, withWholeBody } from "./reply.ts";
import { type Piece, pieceWith, type StreamEvent } from "./stream/events.ts";
import { lateStream } from "./stream/late-stream.ts";

/** Answers the model's calls to the tools that leantail added, in further rounds. The client sees them all as one reply. */
export async function joinRounds(call: ModelCall, prepared: Prepared, first: ModelReply): Promise<ModelReply> {
  if (first.status !== 200 || prepared.addedTools?.prefix === undefined || call.route.kind !== "turn") return first;
  const rounds = new RecallRounds(call, prepared);
  if (!first.isStream) return joinWhole(rounds, first);
  first.headers.delete("content-length");
  return { ...first, body: joinStreams(call, rounds, first.body) };
}

async function joinWhole(rounds: RecallRounds, reply: ModelReply): Promise<ModelReply> {
  if (reply.status !== 200) return reply;
  const bytes = await readWhole(reply);
  const text = bytes.toString();
  const whole = isObject(tryParse(text)) ? asObject(parseExact(text)) : undefined;
  const outcome = whole && !whole.error ? await rounds.take(whole) : "plain";
  if (outcome === "plain") return withWholeBody(reply, bytes);
  if (outcome === "again") return joinWhole(rounds, await rounds.next());
  reply.headers.delete("content-length");
  return withWholeBody(reply, Buffer.from(stringifyExact(await rounds.finish())));
}

async function* joinStreams(call: ModelCall, rounds: RecallRounds, first: ModelReply["body"]): AsyncGenerator<Piece> {
  const codec = wireCodecFor(call.route.format);
  const { replies } = codec;
  const splicer = codec.rounds.splicer(rounds.isOurs);
  const toEvent = (json: JsonObject): StreamEvent => ({ raw: replies.event(json), json });
  let body = first;
  for (let round = 1; ; round++) {
    let closing: StreamEvent[] = [];
    let failed = false;
    for await (const { events } of body) {
      const passed = events.flatMap((event) => {
        const { data, json } = event;
        failed ||= Boolean(json && replies.isFailure(json));
        if (json) return splicer.feed(json).map((one) => (one === json ? event : toEvent(one)));
        // Clients stop reading at this mark, so it waits for the last round.
        if (data !== "[DONE]") return [event];
        closing = [event];
        return [];
      });
      if (passed.length) yield pieceWith(passed);
    }
    const reply = splicer.endRound();
    if (!reply && !failed && round > 1) throw new HttpError(502, "the stream of a recall round ended early");
    const outcome = reply && !failed ? await rounds.take(reply) : "plain";
    if (outcome === "again") body = lateStream(rounds.next(), replies, call.context.pingMs);
    else {
      const ending = outcome === "done" ? splicer.finish(await rounds.finish()).map(toEvent) : [];
      return yield pieceWith([...ending, ...closing]);
    }
  }
}
