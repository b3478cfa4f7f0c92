import type { OriginalKind } from "../store/rows.ts";
import type { FoundOriginal, Probe, Store } from "../store/store.ts";
import { handleOf } from "../transcript/hash.ts";
import { describeMedia } from "../transcript/media.ts";
import { queryTerms } from "../transcript/terms.ts";
import { isRecallTool } from "../transcript/tool-kinds.ts";
import { LIMITS, refusePast } from "../util/limits.ts";
import { clamp, sum } from "../util/lists.ts";
import { boundaryAt, slice } from "../util/text.ts";
import { bestPassage, type Needle } from "./best-passage.ts";
import { checkString, checkWhole } from "./check.ts";

const DEFAULT_LIMIT = 10;
const SNIPPET_LENGTH = 1000;
const LEAST_CANDIDATES = 60;
const COMMON_WEIGHT = 1;
const MOST_TERMS = 64;
const MOST_LITERALS = 4;
const LITERAL_LENGTH = 200;
/** How much of a query counts. */
const PHRASE_LENGTH = 2000;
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
}

export interface SearchHit extends Provenance {
  snippet: string;
  /** Where the snippet starts in the original. */
  offset: number;
}

export function provenanceOf({ hash, sessionId, kind, tool, target, message, at }: FoundOriginal): Provenance {
  return { handle: handleOf(hash), sessionId, kind, ...(tool && { tool }), ...(target && { target }), message, at };
}

/** The index finds the originals that hold the most telling words. Those are then ranked by their best passage. */
export async function search(
  store: Store,
  { query, sessionId, limit = DEFAULT_LIMIT }: SearchOptions,
): Promise<SearchHit[]> {
  checkString("query", query);
  checkWhole("limit", limit, 1);
  refusePast(LIMITS.query, query.length);
  const phrase = slice(query.trim(), 0, PHRASE_LENGTH);
  const { needles, scores } = await findCandidates(store, phrase, sessionId == null ? undefined : [sessionId].flat());
  const candidates = [...scores].sort(([a, first], [b, second]) => second - first || b - a);
  // The words in the order asked count for more than the same words scattered.
  if (/\s/.test(phrase)) needles.push({ text: phrase, weight: 2 });
  // So does a word as it was typed, beside one that only shares its stem.
  for (const text of [...new Set(phrase.match(/\w+/g))].slice(0, MOST_TERMS)) {
    const stemmed = needles.find((needle) => needle.text === queryTerms(text)[0]);
    if (stemmed) needles.push({ text, weight: stemmed.weight, exact: true });
  }

  const hits = new Map<string, { hit: SearchHit; score: number }>();
  for await (const { original, held } of read(store, candidates.slice(0, Math.max(LEAST_CANDIDATES, limit * 2)))) {
    if (hits.has(original.hash)) continue;
    const { mediaType } = original;
    const text = mediaType ? describeMedia({ text: original.text, mediaType, binary: true }) : original.text;
    const passage = bestPassage(text, needles);
    const offset = boundaryAt(
      text,
      clamp(passage.middle - SNIPPET_LENGTH / 2, 0, Math.max(0, text.length - SNIPPET_LENGTH)),
    );
    // The model has the system prompt already, and earlier searches only echo what they found.
    const echo = original.kind === "system" || isRecallTool(original.tool ?? "");
    hits.set(original.hash, {
      hit: { ...provenanceOf(original), snippet: slice(text, offset, offset + SNIPPET_LENGTH), offset },
      score: (2 * passage.weight + held) * (echo ? 0.5 : 1),
    });
  }
  return [...hits.values()]
    .sort((a, b) => b.score - a.score)
    .slice(0, limit)
    .map(({ hit }) => hit);
}

/** A few at a time, as each may be megabytes long. */
async function* read(store: Store, candidates: [id: number, score: number][]) {
  for (let start = 0; start < candidates.length; start += READ_AT_ONCE) {
    const some = candidates.slice(start, start + READ_AT_ONCE);
    const originals = await store.readOriginals(some.map(([id]) => id));
    yield* some.flatMap(([, held], index) => (originals[index] ? [{ original: originals[index], held }] : []));
  }
}

async function findCandidates(store: Store, phrase: string, sessionIds: string[] | undefined) {
  const terms = queryTerms(phrase).slice(0, MOST_TERMS);
  const { total, matches } = await store.match({ sessionIds, probes: terms.map((term) => ({ terms: [term] })) });
  const found = terms.filter((_, index) => matches[index]?.ids.length);
  // The index knows words alone. Punctuation (`#123`, `don't`) and parts of words take a look at the text.
  const literals = [...new Set(phrase.split(/\s+/))]
    .filter((word) => /[^\p{L}\p{N}_]/u.test(word) || queryTerms(word).some((term) => !found.includes(term)))
    .slice(0, MOST_LITERALS)
    .map((word) => slice(word, 0, LITERAL_LENGTH));
  const probes: Probe[] = literals.map((literal) => ({
    literal,
    terms: queryTerms(literal).filter((term) => found.includes(term)),
  }));
  // An old original that holds every word may be among the newest for none of them.
  if (found.length > 1 && matches.some(({ truncated }) => truncated)) probes.push({ terms: found });
  const further = probes.length ? (await store.match({ sessionIds, probes })).matches : [];

  const needles: Needle[] = [];
  const scores = new Map<number, number>();
  for (const [index, text] of [...terms, ...literals].entries()) {
    const { ids = [], truncated } = matches[index] ?? further[index - terms.length] ?? {};
    if (!ids.length) continue;
    const weight = truncated ? COMMON_WEIGHT : Math.log(1 + total / ids.length);
    needles.push({ text, weight });
    for (const id of ids) scores.set(id, (scores.get(id) ?? 0) + weight);
  }
  const ofAllTerms = sum(needles.slice(0, found.length), ({ weight }) => weight);
  for (const id of further[literals.length]?.ids ?? []) scores.set(id, Math.max(ofAllTerms, scores.get(id) ?? 0));
  return { needles, scores };
}
