import { asNumber, asObject, asString, isObject, type JsonObject, omit } from "../../base/json.ts";
import { sum } from "../../base/lists.ts";
import type { IsOurs, Splicer } from "../rounds.ts";
import { paragraphBreakAfter } from "../shared/events.ts";
import { candidateIn, partsIn, spokenText } from "./replies.ts";
import { isCall, signatureOf, withStandInSignature } from "./signatures.ts";
import { addSources, countChunks, SOURCE_FIELDS } from "./sources.ts";

// Several rounds as one reply, whole or streamed.

/** The fields of a candidate that end a reply, or let a client resume it. */
const ENDING = ["finishReason", "finishMessage", "continuationToken"];

const isPlainText = (part: JsonObject) => Object.keys(omit(part, ["thought"])).join() === "text";

/** A stream ends with such a part, and the provider refuses to take one back. */
export const isBlank = (part: JsonObject): boolean => isPlainText(part) && !part.text;

const withParts = (reply: JsonObject, parts: JsonObject[], candidate = candidateIn(reply)): JsonObject => ({
  ...reply,
  candidates: [{ ...candidate, content: { role: "model", parts: parts.length ? parts : [{ text: "" }] } }],
});

const NEW_ROUND = { hasSpoken: false, hasHiddenCall: false, lostSignature: false, hasShownCall: false };

/** Picks what the client is shown of each round, from parts that come in their order. */
class ShownParts {
  /** Whether a call of ours has been hidden, in any round. */
  isHiding = false;
  /** How many bytes of text the client has had before this round's own. */
  bytesBefore = 0;
  readonly #isOurs: IsOurs;
  #bytes = 0;
  #said = "";
  #round = { ...NEW_ROUND };

  constructor(isOurs: IsOurs) {
    this.#isOurs = isOurs;
  }

  /** Whether all of this round's calls are ours, so that another round follows. */
  get onlyRecalls(): boolean {
    return this.#round.hasHiddenCall && !this.#round.hasShownCall;
  }

  nextRound(): void {
    this.#round = { ...NEW_ROUND };
  }

  pick(parts: JsonObject[]): JsonObject[] {
    return parts.flatMap((part) => (isCall(part) ? this.#pickCall(part) : this.#pickOther(part)));
  }

  #pickCall(part: JsonObject): JsonObject[] {
    const round = this.#round;
    if (this.#isOurs(asObject(part.functionCall).name)) {
      this.isHiding = round.hasHiddenCall = true;
      round.lostSignature ||= Boolean(signatureOf(part));
      return [];
    }
    // The signature stays with our call. The client's history must be valid without that call too.
    const needsSignature = round.lostSignature && !round.hasShownCall;
    round.hasShownCall = true;
    return [needsSignature ? withStandInSignature(part) : part];
  }

  #pickOther(part: JsonObject): JsonObject[] {
    const text = spokenText([part]);
    if (!text) return isBlank(part) ? [] : [part];
    // The break is a part of its own, since the text may be signed.
    const gap = this.#round.hasSpoken ? "" : paragraphBreakAfter(this.#said);
    if (!this.#round.hasSpoken) this.bytesBefore = this.#bytes + gap.length;
    this.#bytes += Buffer.byteLength(gap + text);
    [this.#round.hasSpoken, this.#said] = [true, text];
    return gap ? [{ text: gap }, part] : [part];
  }
}

function joinUsage(replies: JsonObject[]): unknown {
  const last = replies.at(-1)?.usageMetadata;
  if (!isObject(last)) return last;
  const total = (name: string) => sum(replies, ({ usageMetadata }) => asNumber(asObject(usageMetadata)[name]));
  const [candidatesTokenCount, thoughtsTokenCount] = [total("candidatesTokenCount"), total("thoughtsTokenCount")];
  const prompt = asNumber(last.promptTokenCount) + asNumber(last.toolUsePromptTokenCount);
  const totalTokenCount = prompt + candidatesTokenCount + thoughtsTokenCount;
  return { ...last, candidatesTokenCount, thoughtsTokenCount, totalTokenCount };
}

export function joinReplies(replies: JsonObject[], isOurs: IsOurs): JsonObject {
  const shown = new ShownParts(isOurs);
  const parts: JsonObject[] = [];
  let sources: JsonObject = {};
  for (const reply of replies) {
    const [own, start] = [partsIn(reply), parts.length];
    shown.nextRound();
    parts.push(...shown.pick(own));
    const placeOf = (index: number) => Math.max(start, parts.indexOf(own[index] ?? {}, start));
    const offsets = { bytes: shown.bytesBefore, chunks: countChunks(sources), placeOf };
    sources = addSources(sources, candidateIn(reply), offsets);
  }
  const last = replies.at(-1) ?? {};
  return { ...withParts(last, parts, { ...candidateIn(last), ...sources }), usageMetadata: joinUsage(replies) };
}

/** Adds a streamed part to a reply. Pieces of text become one part, but a signed part is never merged. */
function addPart(parts: JsonObject[], part: JsonObject): void {
  const last = parts.at(-1);
  if (last && isPlainText(last) && isPlainText(part) && last.thought === part.thought)
    parts[parts.length - 1] = { ...last, text: asString(last.text) + asString(part.text) };
  else parts.push(part);
}

export function splicer(isOurs: IsOurs): Splicer {
  const shown = new ShownParts(isOurs);
  const newRound = () => ({ reply: {} as JsonObject, candidate: {} as JsonObject, parts: [] as JsonObject[] });
  let round = newRound();
  /** These wait for the event that ends the reply. Some clients drop a reply that has an event without parts. */
  const lastParts: JsonObject[] = [];
  /** So do the sources that come once a call is hidden. A stream numbers its chunks across all its events. */
  let sources: JsonObject = {};
  const chunks = { all: 0, beforeRound: 0 };
  return {
    feed(event) {
      if (!event.candidates && !event.usageMetadata && !event.promptFeedback) return [event];
      const candidate = candidateIn(event);
      Object.assign(round.reply, event);
      // A token that came earlier in the stream is void once the reply has ended.
      round.candidate = { ...omit(round.candidate, ["continuationToken"]), ...candidate };
      for (const part of partsIn(event)) addPart(round.parts, part);
      const parts = shown.pick(partsIn(event));
      chunks.all += countChunks(candidate);
      if (!shown.isHiding) return [event];
      sources = addSources(sources, candidate, { bytes: shown.bytesBefore, chunks: chunks.beforeRound });
      const isLast = candidate.finishReason && !shown.onlyRecalls;
      if (isLast) lastParts.push(...parts);
      if (isLast || !parts.length) return [];
      return [withParts(omit(event, ["usageMetadata"]), parts, omit(candidate, [...ENDING, ...SOURCE_FIELDS]))];
    },
    endRound() {
      const { reply, candidate, parts } = round;
      round = newRound();
      chunks.beforeRound = chunks.all;
      shown.nextRound();
      const hasEnded = candidate.finishReason || asObject(reply.promptFeedback).blockReason;
      return hasEnded ? withParts(reply, parts, candidate) : undefined;
    },
    finish: (joined) => [withParts(joined, lastParts, { ...omit(candidateIn(joined), SOURCE_FIELDS), ...sources })],
  };
}
