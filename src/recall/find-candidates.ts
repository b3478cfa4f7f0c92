import { PASSAGE_LENGTH } from "../store/index/passages.ts";
import { subwordsOf, termFor } from "../store/index/terms.ts";
import type { Match, Matches, Posting, Probe, Store } from "../store/store.ts";
import { isFiller, wordStart, wordsIn } from "../transcript/words.ts";
import { lastOfEach, sum } from "../util/lists.ts";
import { slice } from "../util/text.ts";

const MOST_TERMS = 64;
const FEW_WORDS = 3;
const MOST_LITERALS = 4;
const LITERAL_LENGTH = 200;
/** The weight of a word with more matches than are read. */
const COMMON_WEIGHT = 0.5;
const LEAST_WEIGHT = 0.1;
/** A part of an identifier says less than the whole. */
const SUBWORD_SHARE = 0.4;
const SAID_WEIGHT = 2;
export const EVERY_WORD_WEIGHT = 2;
/** A talk stays on its subject for a while, and an answer need not repeat the words of its question. */
const CONTEXT_SHARE = 0.25;
const NEAR_ORIGINALS = 24;
const ECHO_WEIGHT = 0.3;
/** BM25's `b` times `k1 / (k1 + 1)`: how much a short passage gains over a long one with the same words. */
const LENGTH_WEIGHT = 0.42;

/** Something that a query asks for: a word, by its stem, or a literal piece of text. */
export interface Clue {
  /** As it was typed. */
  text: string;
  /** Unset for a literal. */
  term?: string;
  isSubword?: boolean;
  /** The rarer, the greater. It is 0 where nothing matches. */
  weight: number;
}

export interface Candidate extends Posting {
  echo: boolean;
  clues: Set<Clue>;
  /** What it gains from matches in what was said just before and after it. */
  context: number;
}

/** What the same words count for in a passage of this kind and length. */
export function passageWeight({ said, echo }: Pick<Candidate, "said" | "echo">, length: number): number {
  const kind = echo ? ECHO_WEIGHT : said ? SAID_WEIGHT : 1;
  return kind / (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * Math.min(1.25, length / PASSAGE_LENGTH));
}

/** The clues of a query with their weights, and the passages that the index has for them, the likeliest first. */
export async function findCandidates(
  store: Store,
  phrase: string,
  sessionIds: string[] | undefined,
): Promise<{ clues: Clue[]; candidates: Candidate[] }> {
  const words = wordClues(phrase);
  const answers: { clues: Clue[]; probe: Probe; match: Match }[] = [];
  const ask = async (questions: { clues: Clue[]; probe: Probe }[]) => {
    const found = await store.match({ sessionIds, probes: questions.map(({ probe }) => probe) });
    for (const [index, match] of found.matches.entries()) {
      const question = questions[index];
      if (question) answers.push({ ...question, match });
    }
    return found;
  };
  const probeFor = (among: Probe["among"], clues: Clue[], literal?: Clue) => {
    const terms = clues.map(({ text, term = "" }) => (among === "unsplit" ? wordStart(text) : term));
    return { clues: literal ? [literal] : clues, probe: { among, terms, literal: literal?.text } };
  };

  const indexes: Probe["among"][] = ["passages", "echoes"];
  const sizes = await ask(indexes.flatMap((among) => words.map((clue) => probeFor(among, [clue]))));
  if (sizes.anyUnsplit) {
    indexes.push("unsplit");
    await ask(words.map((clue) => probeFor("unsplit", [clue])));
    // An original may have moved from one index to the other between the two looks.
    answers.splice(0, words.length * 2);
    await ask(indexes.slice(0, 2).flatMap((among) => words.map((clue) => probeFor(among, [clue]))));
  }
  const isFound = (clue: Clue) => answers.some(({ clues, match }) => clues[0] === clue && match.postings.length);
  const found = words.filter((clue) => !clue.isSubword && isFound(clue));
  const literals = literalClues(phrase, new Set(found.map(({ term }) => term)));
  const further = literals.flatMap((literal) => {
    const terms = new Set(wordsIn(literal.text).map(termFor));
    const narrowing = found.filter(({ term = "" }) => terms.has(term));
    return (narrowing.length ? indexes.toReversed() : indexes.slice(0, 1)).map((among) =>
      probeFor(among, narrowing, literal),
    );
  });
  // An old passage that holds every word may be among the newest for none of them.
  if (found.length > 1 && answers.some(({ probe, match }) => match.truncated && probe.among !== "echoes"))
    further.push(...indexes.map((among) => probeFor(among, found)));
  if (further.length) await ask(further);

  const clues = [...words, ...literals];
  for (const clue of clues) {
    const own = answers.filter(({ clues: asked }) => asked.length === 1 && asked[0] === clue);
    clue.weight = weigh(own, sizes) * (clue.isSubword ? SUBWORD_SHARE : 1);
  }
  return { clues, candidates: likeliestFirst(gather(answers), clues) };
}

function wordClues(phrase: string): Clue[] {
  const all = wordsIn(phrase).slice(0, MOST_TERMS * 4);
  // A short query is meant word for word.
  const telling = all.length > FEW_WORDS ? all.filter((word) => !isFiller(word)) : [];
  const words = telling.length ? telling : all;
  const clues = [
    ...words.map((text): Clue => ({ text, term: termFor(text), weight: 0 })),
    ...words.flatMap(subwordsOf).map((text): Clue => ({ text, term: termFor(text), isSubword: true, weight: 0 })),
  ];
  return lastOfEach(clues.reverse(), ({ term }) => term)
    .reverse()
    .slice(0, MOST_TERMS);
}

/** The index knows words alone. Punctuation (`#123`, `don't`) and parts of words take a look at the text. */
function literalClues(phrase: string, found: Set<string | undefined>): Clue[] {
  const pieces = phrase.split(/\s+/);
  // In a sentence, the mark after a word is not part of it.
  const bare = pieces.length > 1 ? pieces.map((piece) => piece.replace(/(?<=[\p{L}\p{N}])[?,.:!]$/u, "")) : pieces;
  // The filler words are not looked up, but they still tell a quoted sentence from others with its remaining words.
  const quoted = wordsIn(phrase).some(isFiller) && pieces.length > FEW_WORDS ? [phrase] : [];
  return [...new Set([...quoted, ...bare])]
    .filter(
      (piece) =>
        /[^\p{L}\p{N}_]/u.test(piece) || wordsIn(piece).some((word) => !isFiller(word) && !found.has(termFor(word))),
    )
    .slice(0, MOST_LITERALS)
    .map((piece) => ({ text: slice(piece, 0, LITERAL_LENGTH), weight: 0 }));
}

/** A word such as "why" is rare in logs and code and common in talk, so it is judged where it is commonest. */
function weigh(answers: { probe: Probe; match: Match }[], { passages, said }: Matches): number {
  if (!answers.some(({ match }) => match.postings.length)) return 0;
  const counted = answers.filter(({ probe }) => probe.among !== "echoes").map(({ match }) => match);
  if (counted.some(({ truncated }) => truncated)) return COMMON_WEIGHT;
  const postings = counted.flatMap((match) => match.postings);
  const shareOfAll = Math.max(1, postings.length) / Math.max(1, passages);
  // In a short conversation, a word that was said once is not common.
  const shareOfTalk = (sum(postings, (posting) => posting.said) - 0.5) / (said + 10);
  return Math.max(LEAST_WEIGHT, Math.log(0.6 + 0.6 / Math.max(shareOfAll, shareOfTalk)));
}

function gather(answers: { clues: Clue[]; probe: Probe; match: Match }[]): Candidate[] {
  const originals = new Map<number, Map<number | undefined, Candidate>>();
  for (const { clues, probe, match } of answers) {
    const echo = probe.among === "echoes";
    for (const { holding, said, start: given, length } of match.postings) {
      // An echo is indexed whole, so where it matches is still to be found.
      const start = echo ? undefined : given;
      const places = originals.get(holding) ?? new Map<number | undefined, Candidate>();
      const candidate = places.get(start) ?? { holding, said, start, length, echo, clues: new Set(), context: 0 };
      for (const clue of clues) candidate.clues.add(clue);
      originals.set(holding, places.set(start, candidate));
    }
  }
  return [...originals.values()].flatMap((places) => [...places.values()]);
}

/** Passages with the same words and length are likely to be copies of one text, so each further one counts for less. */
function likeliestFirst(candidates: Candidate[], clues: Clue[]): Candidate[] {
  const matched = clues.filter(({ weight }) => weight > 0);
  const scored = candidates
    .sort((a, b) => b.holding - a.holding || (b.start ?? 0) - (a.start ?? 0))
    .map((candidate) => {
      const held = sum(candidate.clues, ({ weight, term }) => (term ? weight : 3 * weight));
      return { candidate, score: held * passageWeight(candidate, candidate.length ?? PASSAGE_LENGTH) };
    });
  const said = scored.filter(({ candidate }) => candidate.said && candidate.start !== undefined);
  for (const [index, later] of said.entries()) {
    const earlier = said[index + 1];
    if (!earlier || !follows(later.candidate, earlier.candidate)) continue;
    later.candidate.context += CONTEXT_SHARE * earlier.score;
    earlier.candidate.context += CONTEXT_SHARE * later.score;
  }

  const copies = new Map<string, number>();
  for (const one of scored) {
    const { length, said, echo, context, clues: own } = one.candidate;
    const key = `${said} ${echo} ${length} ${matched.map((clue) => Number(own.has(clue))).join("")}`;
    const before = copies.get(key) ?? 0;
    copies.set(key, before + 1);
    const whole = matched.every((clue) => !clue.term || own.has(clue)) ? EVERY_WORD_WEIGHT : 1;
    one.score = (one.score * whole + context) / (1 + before / 10);
  }
  return scored.sort((a, b) => b.score - a.score).map(({ candidate }) => candidate);
}

/** Whether a passage is the next in the same message, or opens one of the next few messages. */
function follows(later: Candidate, { holding, start = 0, length = 0 }: Candidate): boolean {
  if (later.holding === holding) return later.start === start + length;
  return later.start === 0 && later.holding - holding <= NEAR_ORIGINALS;
}
