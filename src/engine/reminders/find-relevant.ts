import { largest, sum } from "../../base/lists.ts";
import { keepLetters } from "../../base/text.ts";
import { isUnspaced } from "../../core/transcript/words.ts";
import { isSaid } from "../../store/index/passages.ts";
import { createTermReader } from "../../store/index/terms.ts";
import type { FoundOriginal, Store } from "../../store/store.ts";
import type { Reach } from "../reach/reach.ts";
import type { Clue } from "../recall/clues.ts";
import { findCandidates } from "../recall/find-candidates.ts";
import { findNamedDates } from "../recall/named-dates.ts";
import type { Candidate } from "../recall/order-candidates.ts";
import { bestFirst, longReplyWeight, passageScorer, type RankedPassage } from "../recall/rank-passages.ts";
import { readCandidates } from "../recall/search.ts";
import type { Purpose } from "./read-purpose.ts";
import type { Query } from "./read-query.ts";

/** A word that never came up weighs this many of the rarest that did. It is the best sign of a new subject. */
const UNSEEN_WEIGHT = { word: 1.5, pair: 0.2 };
const MOST_READ = 240;
/** How far a passage of tool text runs to each side of its match. */
const TOOL_TEXT_REACH = 220;
/**
 * Some passage must have this relevance (see `relevanceTo`), by who wrote it. New work shares words with many old
 * replies, files and logs, and the model can read its files again. What it cannot know is what the user once said.
 */
const FLOORS: Record<Purpose, Record<Writer, number>> = {
  inquiry: { user: 0.63, assistant: 0.63, tool: 0.63 },
  request: { user: 0.63, assistant: 1.2, tool: Infinity },
  remark: { user: 1.2, assistant: 1.2, tool: Infinity },
};
/** Every other passage must have these shares of its floor, and of the best one's score. */
const SHARES: Record<Purpose, { ofFloor: number; ofBest: number }> = {
  inquiry: { ofFloor: 0.5, ofBest: 0.15 },
  request: { ofFloor: 1, ofBest: 0.6 },
  remark: { ofFloor: 1, ofBest: 0.6 },
};
/** The replies to this many of the best passages come with them, if they are no longer than this. */
const REPLIES = { toBest: 6, length: 400 };

/** A stretch of an original that bears on a query. */
export interface Relevant {
  original: FoundOriginal;
  holding: number;
  start: number;
  end: number;
  /** The passage that it follows, in which case it need not match. */
  replyTo?: Relevant;
}

export interface Looking {
  store: Store;
  reach: Reach;
  now: number;
  signal?: AbortSignal;
  /** The number of the query's message. */
  message: number;
  /** Whether the view holds all of an original. */
  isShown(original: FoundOriginal): boolean;
  /** Whether an original is the query's own message, or else no source for a reminder. */
  ignores(original: FoundOriginal): boolean;
}

type Writer = "user" | "assistant" | "tool";

const writerOf = ({ said, kind }: Candidate): Writer => (said ? (kind === "user" ? kind : "assistant") : "tool");

/** The passages that bear on a query, in the order of a search. There are none where its subject never came up. */
export async function findRelevant(looking: Looking, query: Query): Promise<{ clues: Clue[]; passages: Relevant[] }> {
  const { store, reach, now, message, isShown } = looking;
  const dates = findNamedDates(query.text, now);
  const lookout = { sessionIds: reach.sessionIds, dates, unaskedAt: message };
  const { clues, candidates, rarest } = await findCandidates(store, query.text, lookout);
  // A passage need not spell out the date on which it was written.
  const subject = clues.filter(({ text, isSubword }) => !isSubword && !dates.some((date) => date.text.includes(text)));
  const relevanceOf = relevanceTo(subject, rarest);
  // Where the last reply matches as well as anything older, the user is speaking of that reply.
  const inLastReply = new Set(createTermReader()(query.lastReply));
  const toBeat = relevanceOf(new Set(subject.filter(({ term = "" }) => inLastReply.has(term))));
  const [floors, shares] = [FLOORS[query.purpose], SHARES[query.purpose]];
  const isClear = (candidate: Candidate, relevance: number) =>
    relevance >= floors[writerOf(candidate)] && relevance > toBeat;

  const likeliest = candidates.filter((one) => floors[writerOf(one)] < Infinity).slice(0, MOST_READ);
  // The index alone shows that most messages have no match, and no text is read for those.
  const mayMatch = likeliest.some((one) => isClear(one, relevanceOf(one.clues)));
  const ranked = mayMatch ? await rank(looking, likeliest, passageScorer(query.text, clues, TOOL_TEXT_REACH)) : [];
  const leastScore = shares.ofBest * largest(ranked, (one) => one.score);
  const judged = ranked.flatMap((one) => {
    const { candidate, original, score } = one;
    const weight = original.kind === "assistant" ? longReplyWeight(original.text.length) : 1;
    return score < leastScore ? [] : { ...one, relevance: relevanceOf(candidate.clues) * weight };
  });
  // Files and logs hold nearly any few words somewhere. They count only where they match better than the replies in view.
  const inView = largest(judged, ({ original, relevance }) =>
    isShown(original) && original.kind === "assistant" ? relevance : 0,
  );
  const passages = judged.filter(({ candidate, original, relevance }) => {
    const writer = writerOf(candidate);
    const least = Math.max(floors[writer] * shares.ofFloor, writer === "tool" ? inView : 0);
    return !isShown(original) && relevance > least;
  });
  if (passages.some(({ candidate, relevance }) => isClear(candidate, relevance)))
    return { clues, passages: await withReplies(looking, passages) };
  // A word that never came up opens a new subject.
  if (!query.context || subject.some(({ weight }) => !weight)) return { clues, passages: [] };
  return findRelevant(looking, { ...query, text: `${query.text}\n${query.context}`, context: undefined });
}

/** Reads the candidates, and puts them in order by their text. */
async function rank(
  { store, reach, signal, ignores }: Looking,
  candidates: Candidate[],
  scoreOf: (candidate: Candidate, original: FoundOriginal) => RankedPassage,
): Promise<(Relevant & { candidate: Candidate; score: number })[]> {
  const originals = new Map<number, FoundOriginal>();
  const scored: RankedPassage[] = [];
  for await (const [candidate, original] of readCandidates(store, reach, candidates)) {
    signal?.throwIfAborted();
    if (ignores(original)) continue;
    originals.set(candidate.holding, original);
    scored.push(scoreOf(candidate, original));
  }
  return bestFirst(withoutCopies(scored)).flatMap(({ candidate, offset: start, snippet, score }) => {
    const { holding } = candidate;
    const original = originals.get(holding);
    return original ? { candidate, score, original, holding, start, end: start + snippet.length } : [];
  });
}

/**
 * Gives the function that says how clearly a passage is about a query. That is the geometric mean of two figures: the
 * share of the query's weight that the passage holds, and how many of the rarest words that weight is worth.
 */
function relevanceTo(subject: Clue[], rarest: number): (held: Set<Clue>) => number {
  const unseen = ({ text }: Clue) => rarest * (isUnspaced(text) ? UNSEEN_WEIGHT.pair : UNSEEN_WEIGHT.word);
  const scale = Math.sqrt(rarest * sum(subject, (clue) => clue.weight || unseen(clue))) || 1;
  return (held) => sum(subject, (clue) => (held.has(clue) ? clue.weight : 0)) / scale;
}

/** Without the passages in which the assistant only repeats an earlier one. */
function withoutCopies(passages: RankedPassage[]): RankedPassage[] {
  const read = passages.map((passage) => ({ passage, ...passage.candidate, letters: keepLetters(passage.snippet) }));
  return read
    .filter(
      ({ kind, holding, letters }) =>
        kind !== "assistant" || !read.some((other) => other.holding < holding && other.letters.includes(letters)),
    )
    .map(({ passage }) => passage);
}

/**
 * Puts after each of the best passages the short messages that came next. An answer, or a correction such as "no, use
 * 9090", seldom repeats the words of what it follows.
 */
async function withReplies({ store, reach, ignores, isShown }: Looking, passages: Relevant[]): Promise<Relevant[]> {
  const asked = passages.slice(0, REPLIES.toBest).filter(({ original }) => isSaid(original));
  const next = asked.flatMap((to) => [1, 2].map((step) => ({ to, holding: to.holding + step })));
  const originals = await store.readOriginals(next.map(({ holding }) => holding));
  const replies = next.flatMap(({ to, holding }, index) => {
    const original = originals[index];
    if (!original || !isSaid(original) || original.text.length > REPLIES.length) return [];
    if (original.standing !== to.original.standing || !reach.admits(original) || ignores(original) || isShown(original))
      return [];
    return [{ to, reply: { original, holding, start: 0, end: original.text.length, replyTo: to } }];
  });
  return passages.flatMap((one) => [one, ...replies.filter(({ to }) => to === one).map(({ reply }) => reply)]);
}
