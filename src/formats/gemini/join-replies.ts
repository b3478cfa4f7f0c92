import { asNumber, asObject, asString, isObject, type JsonObject, omit } from "../../base/json.ts";
import { sum } from "../../base/lists.ts";
import type { IsOurs, Splicer } from "../rounds.ts";
import { paragraphBreakAfter } from "../shared/events.ts";
import { candidateIn, partsIn, spokenText } from "./replies.ts";
import { isCall, signatureOf, withStandInSignature } from "./signatures.ts";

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
  readonly #isOurs: IsOurs;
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
  const parts = replies.flatMap((reply) => {
    shown.nextRound();
    return shown.pick(partsIn(reply));
  });
  return { ...withParts(replies.at(-1) ?? {}, parts), usageMetadata: joinUsage(replies) };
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
  return {
    feed(event) {
      if (!event.candidates && !event.usageMetadata && !event.promptFeedback) return [event];
      const candidate = candidateIn(event);
      Object.assign(round.reply, event);
      // A token that came earlier in the stream is void once the reply has ended.
      round.candidate = { ...omit(round.candidate, ["continuationToken"]), ...candidate };
      for (const part of partsIn(event)) addPart(round.parts, part);
      const parts = shown.pick(partsIn(event));
      if (!shown.isHiding) return [event];
      const isLast = candidate.finishReason && !shown.onlyRecalls;
      if (isLast) lastParts.push(...parts);
      if (isLast || !parts.length) return [];
      return [withParts(omit(event, ["usageMetadata"]), parts, omit(candidate, ENDING))];
    },
    endRound() {
      const { reply, candidate, parts } = round;
      round = newRound();
      shown.nextRound();
      const hasEnded = candidate.finishReason || asObject(reply.promptFeedback).blockReason;
      return hasEnded ? withParts(reply, parts, candidate) : undefined;
    },
    finish: (joined) => [withParts(joined, lastParts)],
  };
}
