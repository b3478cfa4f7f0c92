import { LIMITS, refusePast } from "../../base/limits.ts";
import { groupBy } from "../../base/lists.ts";
import { slice } from "../../base/text.ts";
import { toHandle } from "../../core/transcript/hash.ts";
import type { OriginalKind, Standing } from "../../store/rows.ts";
import type { FoundOriginal, Store } from "../../store/store.ts";
import type { Reach } from "../reach/reach.ts";
import { checkString, checkWhole } from "./check.ts";
import { findCandidates } from "./find-candidates.ts";
import { maskSnippet } from "./mask-part.ts";
import { findNamedDates } from "./named-dates.ts";
import type { Candidate } from "./order-candidates.ts";
import { bestFirst, passageScorer, type RankedPassage } from "./rank-passages.ts";

const DEFAULT_LIMIT = 10;
const LEAST_CANDIDATES = 60;
/** This many candidates are read for each hit that is wanted, as some turn out to be duplicates. */
const CANDIDATES_FOR_EACH_HIT = 4;
/** Only this many characters of a query are used. */
const PHRASE_LENGTH = 2000;
/** How many characters a snippet shows on each side of a match. It shows more when fewer hits are asked for. */
const SNIPPET = { ofFew: 450, ofMany: 220 };
const READ_AT_ONCE = 15;

export interface SearchOptions {
  /** Any string. It is taken literally, and has no operators. */
  query: string;
  /** One session or several. Without it, every session is searched. */
  sessionId?: string | string[];
  limit?: number;
}

/** Where an original came from. */
export interface Provenance {
  handle: string;
  sessionId: string;
  kind: OriginalKind;
  tool?: string;
  /** The command, path or query of its call. */
  target?: string;
  /** Its message's place in the client's list, from 1; 0 for the system prompt. */
  message: number;
  /** When it was first seen, in milliseconds since 1970. */
  at: number;
  /** Set where the session's last request no longer holds it. `undone` was taken back by a rewind or an edit. */
  standing?: Standing;
}

export interface SearchHit extends Provenance {
  snippet: string;
  /** Where the snippet starts in the original. */
  offset: number;
}

export function toProvenance(original: Omit<FoundOriginal, "text">): Provenance {
  const { hash, sessionId, kind, tool, target, message, at, standing } = original;
  return {
    handle: toHandle(hash),
    sessionId,
    kind,
    ...(tool && { tool }),
    ...(target && { target }),
    message,
    at,
    ...(standing && { standing }),
  };
}

/**
 * Searches in two steps: the index picks the passages that hold the query's rarest words, and then those passages are
 * read and ranked by their text. The hits of the sessions in `maskedIds` have their secrets masked.
 */
export async function search(
  store: Store,
  reach: Reach,
  { query, limit = DEFAULT_LIMIT }: Omit<SearchOptions, "sessionId">,
  maskedIds: string[] = [],
): Promise<SearchHit[]> {
  checkString("query", query);
  checkWhole("limit", limit, 1);
  refusePast(LIMITS.query, query.length);
  const phrase = slice(query.trim(), 0, PHRASE_LENGTH);
  if (reach.sessionIds?.length === 0) return [];
  const { clues, candidates } = await findCandidates(store, phrase, {
    sessionIds: reach.sessionIds,
    dates: findNamedDates(phrase, Date.now()),
  });
  const likeliest = candidates.slice(0, Math.max(LEAST_CANDIDATES, limit * CANDIDATES_FOR_EACH_HIT));
  const score = passageScorer(phrase, clues, limit > DEFAULT_LIMIT ? SNIPPET.ofMany : SNIPPET.ofFew);

  const passages: RankedPassage[] = [];
  const masked = new Map<Candidate, string>();
  for await (const [candidate, original] of readCandidates(store, reach, likeliest)) {
    const passage = score(candidate, original);
    passages.push(passage);
    if (maskedIds.includes(original.sessionId) && !original.mediaType)
      masked.set(candidate, maskSnippet(original, passage.snippet, passage.offset));
  }
  return bestFirst(passages)
    .slice(0, limit)
    .map(({ original, candidate, snippet, offset }) => ({
      ...toProvenance(original),
      snippet: masked.get(candidate) ?? snippet,
      offset,
    }));
}

/** Gives each candidate that is in reach with its original. Those are read a few at a time, as each may be megabytes long. */
export async function* readCandidates(
  store: Store,
  reach: Reach,
  candidates: Candidate[],
): AsyncGenerator<[Candidate, FoundOriginal]> {
  const byOriginal = [...groupBy(candidates, ({ holding }) => holding)];
  for (let start = 0; start < byOriginal.length; start += READ_AT_ONCE) {
    const some = byOriginal.slice(start, start + READ_AT_ONCE);
    const originals = await store.readOriginals(some.map(([holding]) => holding));
    for (const [index, [, own]] of some.entries()) {
      const original = originals[index];
      if (original && reach.admits(original)) for (const candidate of own) yield [candidate, original];
    }
  }
}
