import { asArray, asObject, asString, type JsonObject } from "../base/json.ts";
import { groupBy } from "../base/lists.ts";
import { buildTranscript } from "../core/transcript/build-transcript.ts";
import { hashText } from "../core/transcript/hash.ts";
import {
  listNodes,
  messagesOfTurn,
  originalsIn,
  type Transcript,
  type TranscriptMessage,
} from "../core/transcript/transcript.ts";
import { type Format, type MessageFormat, readRequest, wireCodecFor } from "../formats/index.ts";
import { toItems } from "../formats/shared/history.ts";
import { type HiddenRounds, idOfRounds } from "../store/rows.ts";
import type { RoundsOf, StoredState } from "../store/store.ts";
import type { Engine, RunningRounds } from "./engine.ts";

function replyInTurn(transcript: Transcript, turn: number): TranscriptMessage[] {
  return messagesOfTurn(transcript, turn).filter(({ role }) => role === "assistant");
}

// A retry gives one parent several replies. Clients change the arguments and the spacing that they echo, but not the ids.
function hashReply(reply: TranscriptMessage[]): string {
  const parts = originalsIn(reply).map(({ part }) => part);
  const ids = parts.flatMap((part) => (part.kind === "call" && !part.fixed ? [part.id] : []));
  return hashText(
    ids.sort().join(" ") || parts.map(({ kind, text }) => (kind === "text" ? text.replace(/\s/g, "") : "")).join(""),
  );
}

/** The key under which the client's echo of these items will be looked up. */
export function replyKey(format: Format, items: unknown[]): string {
  const { historyKey, rounds } = wireCodecFor(format);
  if (rounds.identify) return hashText(rounds.identify(items));
  const history = [{ role: "user", content: "." }, ...items];
  return hashReply(replyInTurn(buildTranscript(readRequest(format, { [historyKey]: history })), 1));
}

function echoKey(format: MessageFormat, echo: TranscriptMessage[]): string {
  const { identify } = wireCodec(format).rounds;
  return identify ? hashText(identify(echo.flatMap(({ source }) => source.items))) : hashReply(echo);
}

/** A request with its transcript. */
export interface History {
  format: MessageFormat;
  request: JsonObject;
  transcript: Transcript;
}

// Only the relay makes hidden rounds, and it speaks only wire formats.
const wireCodec = (format: MessageFormat) => wireCodecFor(format as Format);

/**
 * Looks a request up with its hidden rounds put back. The rounds change the nodes that are looked up, and only the store
 * knows them all. So those in memory are tried first, and it looks again only where the store has more.
 */
export async function lookUpWithRounds(
  engine: Engine,
  options: {
    sent: History;
    running?: RunningRounds;
    roundsOf: RoundsOf;
    /** Rounds that the session may have, and does not hold yet. */
    inherited?: HiddenRounds[];
    find(history: History, parents: string[]): Promise<StoredState>;
  },
): Promise<{ history: History; stored: StoredState }> {
  const { sent, running, roundsOf, inherited = [], find } = options;
  const parents = listParents(sent);
  const lookWith = async (rounds: HiddenRounds[]) => {
    const behind = findJoinedReplies(sent, [...rounds, ...inherited]);
    const history = withRunningRounds(engine, withRequest(engine, sent, withHiddenRounds(sent, behind)), running);
    const stored = await find(history, parents);
    const used = new Set(behind.map(({ hidden }) => idOfRounds(hidden)));
    const toStore = [...(stored.unstored?.rounds ?? []), ...inherited].filter((one) => used.has(idOfRounds(one)));
    return { history, stored: { ...stored, unstored: { ...stored.unstored, rounds: toStore } } };
  };
  const remembered = engine.store.recentRounds(parents, roundsOf);
  const first = await lookWith(remembered);
  return first.stored.rounds.length === remembered.length ? first : lookWith(first.stored.rounds);
}

/** A request with the hidden rounds that this process remembers, for when the store is out of reach. */
export function withRememberedRounds(
  { store, reader, conventions }: Engine,
  { format, request, sessionId }: { format: Format; request: JsonObject; sessionId: string },
): JsonObject {
  const sent = {
    format,
    request,
    transcript: reader.buildTranscript(format, readRequest(format, request, conventions)),
  };
  return withHiddenRounds(sent, findJoinedReplies(sent, store.recentRounds(listParents(sent), [sessionId])));
}

export function withRunningRounds(engine: Engine, history: History, running: RunningRounds | undefined): History {
  if (!running) return history;
  const { format, request } = history;
  const { historyKey, rounds } = wireCodec(format);
  return withRequest(engine, history, {
    ...(rounds.withoutContinuation?.(request) ?? request),
    [historyKey]: [...toItems(request[historyKey]), ...running.items],
  });
}

function withRequest({ reader, conventions }: Engine, history: History, request: JsonObject): History {
  const { format } = history;
  return request === history.request
    ? history
    : { format, request, transcript: reader.buildTranscript(format, readRequest(format, request, conventions)) };
}

/** What the hidden rounds of a request would be stored under. For each turn, the node that its reply answers. */
function listReplyParents({ format, request, transcript }: History): string[] {
  const { previousIdKey = "" } = wireCodec(format).rounds.held ?? {};
  if (transcript.conversation.held) return [asString(request[previousIdKey])];
  const { turnStarts, messages, conversation } = transcript;
  // A reply that is being continued has no items yet. It follows the last message.
  const starts = conversation.continues ? [...turnStarts, messages.length] : turnStarts;
  const nodes = listNodes(messages);
  return starts.map((start) => (start && nodes[start - 1]) || "");
}

export const listParents = (history: History): string[] => listReplyParents(history).filter(Boolean);

/** Rounds, and the client's echo of the reply that was joined from them. */
interface JoinedReply {
  hidden: HiddenRounds;
  reply: TranscriptMessage[];
}

/** Of the rounds that follow a request's messages, those behind its own replies. Other conversations open alike. */
function findJoinedReplies(sent: History, known: HiddenRounds[]): JoinedReply[] {
  const { transcript } = sent;
  if (!known[0]) return [];
  if (transcript.conversation.held) return [{ hidden: known[0], reply: [] }];
  const byParent = groupBy(known, ({ parent }) => parent);
  return listReplyParents(sent).flatMap((parent, turn) => {
    const candidates = byParent.get(parent) ?? [];
    const reply = candidates.length && turn <= transcript.newestTurn ? replyInTurn(transcript, turn) : [];
    const hidden = candidates.find(({ key }) => key === echoKey(sent.format, reply));
    return hidden ? [{ hidden, reply }] : [];
  });
}

/** The client's request, with each reply that was joined from several rounds put back as the model gave it. */
function withHiddenRounds(sent: History, behind: JoinedReply[]): JsonObject {
  const { format, request, transcript } = sent;
  if (!behind[0]) return request;
  if (transcript.conversation.held) return withHeldAnswers(sent, behind[0].hidden);
  const { historyKey } = wireCodec(format);
  // From the newest back, so that the positions of older replies hold.
  const history = behind.reduceRight(
    (items, one) => replaceReply({ format, model: transcript.conversation.model, history: items, ...one }),
    asArray(request[historyKey]),
  );
  return { ...request, [historyKey]: history };
}

function replaceReply(options: {
  format: MessageFormat;
  model: string;
  history: unknown[];
  reply: TranscriptMessage[];
  hidden: HiddenRounds;
}): unknown[] {
  const { format, model, history, reply, hidden } = options;
  const { rounds } = wireCodec(format);
  if (!reply[0]) return [...history, ...hidden.items];
  const { position, items: own } = reply[0].source;
  const [start, end] = [position + 1 - own.length, reply.at(-1)?.number];
  const items = rounds.fit?.(hidden.items, history.slice(start, end), hidden.answers) ?? hidden.items;
  // The provider's own tools can part a reply in two, and the rest of it is among the stored items already.
  const ids = new Set(items.map((item) => asObject(item).id).filter(Boolean));
  const following = history.slice(end).filter((item) => !ids.has(asObject(item).id));
  return [...history.slice(0, start), ...items, ...rounds.withAnswers(hidden.answers, following, model)];
}

/** Where the provider holds the history, it has the rounds. It needs the last one's id, and our results for that round. */
function withHeldAnswers({ format, request, transcript }: History, { lastId, answers }: HiddenRounds): JsonObject {
  const { rounds, historyKey } = wireCodec(format);
  if (!lastId || !rounds.held) return request;
  return {
    ...request,
    [rounds.held.previousIdKey]: lastId,
    [historyKey]: rounds.withAnswers(answers, toItems(request[historyKey]), transcript.conversation.model),
  };
}
