import { codecFor, type Format, readRequest, type Shape } from "../formats/index.ts";
import { itemsOf } from "../formats/shared/history.ts";
import { type HiddenRounds, idOfRounds } from "../store/rows.ts";
import type { Past } from "../store/store.ts";
import { hashOf } from "../transcript/hash.ts";
import {
  buildTranscript,
  messagesOfTurn,
  originalsOf,
  type Transcript,
  type TranscriptMessage,
} from "../transcript/transcript.ts";
import { asArray, asObject, asString, type JsonObject } from "../util/json.ts";
import { groupBy } from "../util/lists.ts";
import type { Engine, RunningRounds } from "./engine.ts";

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

/** A request with its transcript. */
export interface History {
  format: Shape;
  request: JsonObject;
  transcript: Transcript;
}

// Only the relay makes hidden rounds, and it speaks only wire formats.
const wireCodec = (format: Shape) => codecFor(format as Format);

/**
 * Looks a request up with its hidden rounds put back. The rounds change the nodes that are looked up, and only the store
 * knows them all. So those in memory are tried first, and it looks again only where the store has more.
 */
export async function lookUpWithRounds(
  engine: Engine,
  options: {
    sent: History;
    running?: RunningRounds;
    find(history: History, parents: string[]): Promise<Past>;
  },
): Promise<{ history: History; past: Past }> {
  const { sent, running, find } = options;
  const parents = parentsOf(sent).filter(Boolean);
  const lookWith = async (rounds: HiddenRounds[]) => {
    const behind = roundsBehind(sent, rounds);
    const history = withRunningRounds(engine, withRequest(engine, sent, withHiddenRounds(sent, behind)), running);
    const past = await find(history, parents);
    const used = new Set(behind.map(({ hidden }) => idOfRounds(hidden)));
    const toStore = past.unstored?.rounds.filter((one) => used.has(idOfRounds(one))) ?? [];
    return { history, past: { ...past, unstored: { ...past.unstored, rounds: toStore } } };
  };
  const remembered = engine.store.recentRounds(parents);
  const first = await lookWith(remembered);
  return first.past.rounds.length === remembered.length ? first : lookWith(first.past.rounds);
}

export function withRunningRounds(engine: Engine, history: History, running: RunningRounds | undefined): History {
  if (!running) return history;
  const { format, request } = history;
  const { historyKey } = wireCodec(format);
  return withRequest(engine, history, {
    ...request,
    [historyKey]: [...itemsOf(request[historyKey]), ...running.items],
  });
}

function withRequest({ reader }: Engine, history: History, request: JsonObject): History {
  const { format } = history;
  return request === history.request
    ? history
    : { format, request, transcript: reader.buildTranscript(format, readRequest(format, request)) };
}

/** What the hidden rounds of a request would be stored under. For each turn, the node that its reply answers. */
function parentsOf({ format, request, transcript }: History): string[] {
  const { previousIdKey = "" } = wireCodec(format).rounds.held ?? {};
  if (transcript.conversation.held) return [asString(request[previousIdKey])];
  return transcript.turnStarts.map((start) => transcript.messages[start - 1]?.node ?? "");
}

/** Rounds, and the client's echo of the reply that was joined from them. */
interface Behind {
  hidden: HiddenRounds;
  reply: TranscriptMessage[];
}

/** Of the rounds that follow a request's messages, those behind its own replies. Other conversations open alike. */
function roundsBehind(sent: History, stored: HiddenRounds[]): Behind[] {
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
function withHiddenRounds(sent: History, behind: Behind[]): JsonObject {
  const { format, request, transcript } = sent;
  if (!behind[0]) return request;
  if (transcript.conversation.held) return withHeldAnswers(sent, behind[0].hidden);
  const { historyKey } = wireCodec(format);
  // From the newest back, so that the positions of older replies hold.
  const history = behind.reduceRight(
    (items, one) => replaceReply({ format, history: items, ...one }),
    asArray(request[historyKey]),
  );
  return { ...request, [historyKey]: history };
}

function replaceReply(options: {
  format: Shape;
  history: unknown[];
  reply: TranscriptMessage[];
  hidden: HiddenRounds;
}): unknown[] {
  const { format, history, reply, hidden } = options;
  const { rounds } = wireCodec(format);
  const { position = 0, items: own = [] } = reply[0]?.source ?? {};
  const [start, end] = [position + 1 - own.length, reply.at(-1)?.number];
  const items = rounds.fit?.(hidden.items, history.slice(start, end)) ?? hidden.items;
  // The provider's own tools can part a reply in two, and the rest of it is among the stored items already.
  const ids = new Set(items.map((item) => asObject(item).id).filter(Boolean));
  const following = history.slice(end).filter((item) => !ids.has(asObject(item).id));
  return [...history.slice(0, start), ...items, ...rounds.withAnswers(hidden.answers, following)];
}

/** Where the provider holds the history, it has the rounds. It needs the last one's id, and our results for that round. */
function withHeldAnswers({ format, request }: History, { lastId, answers }: HiddenRounds): JsonObject {
  const { rounds, historyKey } = wireCodec(format);
  if (!lastId || !rounds.held) return request;
  return {
    ...request,
    [rounds.held.previousIdKey]: lastId,
    [historyKey]: rounds.withAnswers(answers, itemsOf(request[historyKey])),
  };
}
