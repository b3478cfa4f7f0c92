import { sum } from "../../base/lists.ts";
import { isFiller, wordsIn } from "../../core/transcript/words.ts";
import { termFor } from "../../store/index/terms.ts";
import type { Match, Matches, Posting, Probe, Store } from "../../store/store.ts";
import { type Clue, literalClues, wordClues } from "./clues.ts";
import type { NamedDate } from "./named-dates.ts";
import { type Candidate, likeliestFirst } from "./order-candidates.ts";

/** The most that a word weighs if it is so common that the store returned only some of its matches. */
const COMMON_WEIGHT = 1.5;
const LEAST_WEIGHT = 0.1;
/** A part of an identifier, such as "refresh" in `refreshToken`, gets this share of a whole word's weight. */
const SUBWORD_SHARE = 0.4;

/** One lookup in the store's index, and the clues that any passage it finds is known to contain. */
interface Lookup {
  clues: Clue[];
  probe: Probe;
}

interface LookupResult extends Lookup {
  match: Match;
}

export interface Lookout {
  sessionIds: string[] | undefined;
  dates: NamedDate[];
  /**
   * The number of the message that the query comes from, where nobody asked for a search. Only its telling words are
   * then looked up, in the rest of the conversation as it stands. That leaves out echoes, text that was taken back, and
   * literals, which may take a pass over all the text.
   */
  unaskedAt?: number;
}

/** The clues of a query with their weights, and the passages that the index has for them, the likeliest first. */
export async function findCandidates(
  store: Store,
  phrase: string,
  { sessionIds, dates, unaskedAt }: Lookout,
): Promise<{ clues: Clue[]; candidates: Candidate[]; rarest: number }> {
  const isNarrow = unaskedAt !== undefined;
  const isElsewhere = (posting: Posting) => isStanding(posting) && (posting.standing || posting.message !== unaskedAt);
  const words = wordClues(phrase).filter(({ text }) => !(isNarrow && isFiller(text)));
  const answers: LookupResult[] = [];
  const ask = async (questions: Lookup[]) => {
    const found = await store.match({ sessionIds, probes: questions.map(({ probe }) => probe) });
    for (const [index, match] of found.matches.entries()) {
      const question = questions[index];
      const postings = isNarrow ? match.postings.filter(isElsewhere) : match.postings;
      if (question) answers.push({ ...question, match: { ...match, postings } });
    }
    return found;
  };
  const probeFor = (among: Probe["among"], clues: Clue[], literal?: Clue): Lookup => {
    const terms = clues.map(({ term = "" }) => term);
    return { clues: literal ? [literal] : clues, probe: { among, terms, literal: literal?.text } };
  };

  const indexes: Probe["among"][] = isNarrow ? ["passages"] : ["passages", "echoes"];
  const sizes = await ask(indexes.flatMap((among) => words.map((clue) => probeFor(among, [clue]))));
  const isFound = (clue: Clue) => answers.some(({ clues, match }) => clues[0] === clue && match.postings.length);
  const found = words.filter((clue) => !clue.isSubword && isFound(clue));
  const literals = isNarrow ? [] : literalClues(phrase, new Set(found.map(({ term }) => term)));
  const further = literals.flatMap((literal) => {
    const terms = new Set(wordsIn(literal.text).map(termFor));
    const narrowing = found.filter(({ term = "" }) => terms.has(term));
    return (narrowing.length ? indexes.toReversed() : indexes.slice(0, 1)).map((among) =>
      probeFor(among, narrowing, literal),
    );
  });
  // A lookup returns only the newest matches of a common word, and may miss an old passage that holds all the words. So
  // all the words are also looked up together.
  if (found.length && answers.some(({ probe, match }) => match.truncated && probe.among !== "echoes"))
    for (const { clues, probe } of indexes.map((among) => probeFor(among, found)))
      further.push({ clues, probe: { ...probe, oneOfEachShape: true } });
  if (further.length) await ask(further);

  const clues = [...words, ...literals];
  for (const clue of clues) {
    const own = answers.filter(({ clues: asked }) => asked.length === 1 && asked[0] === clue);
    clue.weight = weighClue(own, sizes, unaskedAt) * (clue.isSubword ? SUBWORD_SHARE : 1);
  }
  const candidates = likeliestFirst(collectCandidates(answers, dates, isNarrow), clues);
  return { clues, candidates, rarest: weightOfShare(1 / Math.max(1, sizes.passages)) };
}

const isStanding = ({ standing }: Posting) => standing !== "undone" && standing !== "foreign";

const weightOfShare = (share: number) => Math.max(LEAST_WEIGHT, Math.log(0.6 + 0.6 / share));

/**
 * A clue's weight, which is greater for a rarer one. A word such as "why" is rare in logs and code but common in
 * conversation, so its frequency is measured in all passages and in the conversation alone, and the higher one is used.
 */
function weighClue(answers: LookupResult[], { passages, said }: Matches, messages = Infinity): number {
  if (!answers.some(({ match }) => match.postings.length)) return 0;
  const counted = answers.filter(({ probe }) => probe.among !== "echoes").map(({ match }) => match);
  const postings = counted.flatMap((match) => match.postings).filter(isStanding);
  const shareOfAll = Math.max(1, postings.length) / Math.max(1, passages);
  // In a short conversation, a word that was said once is not common.
  const shareOfTalk = (sum(postings, (posting) => posting.said) - 0.5) / (said + 10);
  // People have turns of phrase. The assistant's long replies would make those look rare.
  const shareOfUsers =
    (postings.filter(({ said, kind }) => said && kind === "user").length - 0.5) / (messages / 2 + 10);
  const weight = weightOfShare(Math.max(shareOfAll, shareOfTalk, shareOfUsers));
  return counted.some(({ truncated }) => truncated) ? Math.min(COMMON_WEIGHT, weight) : weight;
}

function collectCandidates(answers: LookupResult[], dates: NamedDate[], isUsersQuery: boolean): Candidate[] {
  const originals = new Map<number, Map<number | undefined, Candidate>>();
  for (const { clues, probe, match } of answers) {
    const echo = probe.among === "echoes";
    for (const { holding, said, kind, message, at, start: given, length, shape } of match.postings) {
      // An echo (see `isEcho`) is indexed as a single passage, so the position of the match is not known yet.
      const start = echo ? undefined : given;
      const places = originals.get(holding) ?? new Map<number | undefined, Candidate>();
      const candidate = places.get(start) ?? {
        holding,
        said,
        kind,
        message,
        at,
        isOnDate: dates.some(({ includes }) => includes(at)),
        isAskers: isUsersQuery && kind === "user",
        start,
        length,
        shape,
        echo,
        clues: new Set(),
      };
      for (const clue of clues) candidate.clues.add(clue);
      originals.set(holding, places.set(start, candidate));
    }
  }
  return [...originals.values()].flatMap((places) => [...places.values()]);
}
