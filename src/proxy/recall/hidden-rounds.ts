import { itemsOf } from "../../formats/history.ts";
import { codecFor, type Format, readRequest } from "../../formats/index.ts";
import type { HiddenRounds } from "../../store/rows.ts";
import { hashOf } from "../../transcript/hash.ts";
import {
  buildTranscript,
  messagesOfTurn,
  originalsOf,
  type Transcript,
  type TranscriptMessage,
} from "../../transcript/transcript.ts";
import { asArray, asObject, asString, type JsonObject } from "../../util/json.ts";
import { groupBy } from "../../util/lists.ts";

function replyOf(transcript: Transcript, turn: number): TranscriptMessage[] {
  return messagesOfTurn(transcript, turn).filter(({ role }) => role === "assistant");
}

// A retry gives one parent several replies. Clients change the arguments and the spacing that they echo, but not the ids.
function keyOf(reply: TranscriptMessage[]): string {
  const parts = originalsOf(reply).map(({ part }) => part);
  const ids = parts.flatMap((part) => (part.kind === "call" && !part.fixed ? [part.id] : []));
  return hashOf(
    ids.sort().join(" ") || parts.map(({ kind, text }) => (kind === "text" ? text.replace(/\s/g, "") : "")).join(""),
  );
}

/** The key under which the client's echo of these items will be looked up. */
export function replyKey(format: Format, items: unknown[]): string {
  const history = [{ role: "user", content: "." }, ...items];
  return keyOf(replyOf(buildTranscript(readRequest(format, { [codecFor(format).historyKey]: history })), 1));
}

interface Sent {
  format: Format;
  body: JsonObject;
  transcript: Transcript;
}

/** What the hidden rounds of a request would be stored under. For each turn, the node that its reply answers. */
export function parentsOf({ format, body, transcript }: Sent): string[] {
  const { previousIdKey = "" } = codecFor(format).rounds;
  if (transcript.conversation.held) return [asString(body[previousIdKey])];
  return transcript.turnStarts.map((start) => transcript.messages[start - 1]?.node ?? "");
}

/** Rounds, and the client's echo of the reply that was joined from them. */
interface Behind {
  hidden: HiddenRounds;
  reply: TranscriptMessage[];
}

/** Of the rounds that follow a request's messages, those behind its own replies. Other conversations open alike. */
export function roundsBehind(sent: Sent, stored: HiddenRounds[]): Behind[] {
  const { transcript } = sent;
  if (!stored[0]) return [];
  if (transcript.conversation.held) return [{ hidden: stored[0], reply: [] }];
  const byParent = groupBy(stored, ({ parent }) => parent);
  return parentsOf(sent).flatMap((parent, turn) => {
    const candidates = byParent.get(parent) ?? [];
    const reply = candidates.length ? replyOf(transcript, turn) : [];
    const hidden = candidates.find(({ key }) => key === keyOf(reply));
    return hidden ? [{ hidden, reply }] : [];
  });
}

/** The client's request, with each reply that was joined from several rounds put back as the model gave it. */
export function withHiddenRounds(sent: Sent, behind: Behind[]): JsonObject {
  const { format, body, transcript } = sent;
  if (!behind[0]) return body;
  if (transcript.conversation.held) return withHeldAnswers(sent, behind[0].hidden);
  const { historyKey } = codecFor(format);
  // From the newest back, so that the positions of older replies hold.
  const history = behind.reduceRight(
    (items, one) => replaceReply({ format, history: items, ...one }),
    asArray(body[historyKey]),
  );
  return { ...body, [historyKey]: history };
}

function replaceReply(options: {
  format: Format;
  history: unknown[];
  reply: TranscriptMessage[];
  hidden: HiddenRounds;
}): unknown[] {
  const { format, history, reply, hidden } = options;
  const { rounds } = codecFor(format);
  const { position = 0, items: own = [] } = reply[0]?.source ?? {};
  const [start, end] = [position + 1 - own.length, reply.at(-1)?.number];
  const items = rounds.fit?.(hidden.items, history.slice(start, end)) ?? hidden.items;
  // The provider's own tools can part a reply in two, and the rest of it is among the stored items already.
  const ids = new Set(items.map((item) => asObject(item).id).filter(Boolean));
  const following = history.slice(end).filter((item) => !ids.has(asObject(item).id));
  return [...history.slice(0, start), ...items, ...rounds.withAnswers(hidden.answers, following)];
}

/** Where the provider holds the history, it has the rounds. It needs the last one's id, and our results for that round. */
function withHeldAnswers({ format, body }: Sent, { lastId, answers }: HiddenRounds): JsonObject {
  const { rounds, historyKey } = codecFor(format);
  if (!lastId || !rounds.previousIdKey) return body;
  return {
    ...body,
    [rounds.previousIdKey]: lastId,
    [historyKey]: rounds.withAnswers(answers, itemsOf(body[historyKey])),
  };
}
