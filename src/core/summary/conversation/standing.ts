import { sum } from "../../../base/lists.ts";
import { remember } from "../../transcript/notes.ts";
import { isRequest } from "../../transcript/speaker.ts";
import type { Original, TranscriptMessage } from "../../transcript/transcript.ts";
import { wordsIn } from "../../transcript/words.ts";
import { sentencesIn } from "../prose/shorten.ts";
import { promises, readCues } from "./cues.ts";

/** A sentence that scores this much is taken for a standing order, a preference or a lasting fact. */
export const STANDING_SCORE = 3.6;
/** What each sign adds to a sentence's score. The signs that need no list of words can reach `STANDING_SCORE` alone. */
const SIGNS = {
  rare: 2,
  rareAndNamesNothing: 1,
  statement: 0.4,
  asksNothing: 0.3,
  noWork: 1,
  briefReply: 1.4,
  promised: 1.2,
  lasting: 2.4,
  opensWithLasting: 1,
  liking: 2.8,
  life: 1.8,
  forbidding: 1.2,
  change: 0.5,
};
const BRIEF_REPLY = 160;
const FEW_SENTENCES = 3;
const LONGEST_SENTENCE = 500;
/** A sentence said this often is a signature or a program's. */
const MOST_TIMES_SAID = 12;
/** A word this rare ties a sentence to the earlier order that used it. */
const TELLING_RARITY = 0.6;
const NAMES_A_THING = /\w[_./]\w|[a-z][A-Z]|\d/;
const ASKS = /[?？؟¿]|[吗嗎呢か][。\s]?$/;
/** Code and quoted mail are not the user's own prose. */
const NOT_OWN = /^[ \t]{0,12}```[\s\S]*?(?:```|$(?![\s\S]))|^>.*/gm;
const SAVES_A_NOTE = /memor|remember/i;

export interface Sentence {
  text: string;
  words: string[];
  asks: boolean;
  namesAThing: boolean;
  cues: ReturnType<typeof readCues>;
}

export interface Scored {
  sentence: Sentence;
  score: number;
  /** The part of the score that comes from rare words. */
  unusual: number;
}

export function readSentences(prose: string): Sentence[] {
  return prose
    .replace(NOT_OWN, "")
    .split("\n")
    .flatMap((line) => sentencesIn(line.trim()))
    .filter((text) => /\p{L}/u.test(text) && !/[{};]$/.test(text))
    .map((text) => ({
      text,
      words: [...new Set(wordsIn(text.toLowerCase()))],
      asks: ASKS.test(text),
      namesAThing: NAMES_A_THING.test(text),
      cues: readCues(text.length > LONGEST_SENTENCE ? "" : text),
    }));
}

const opensWithPromise = remember(({ part }: Original) => promises(part.text.slice(0, BRIEF_REPLY)));

/** How the assistant took a message. Saving a note is a promise, not work. */
function readReply(messages: TranscriptMessage[], { index }: TranscriptMessage) {
  const reply = { worked: false, promised: false, length: 0, opening: "" };
  for (let at = index + 1, next = messages[at]; next && !isRequest(next); next = messages[++at]) {
    if (next.role !== "assistant") continue;
    for (const original of next.originals) {
      const { part } = original;
      if (part.kind === "call") reply[SAVES_A_NOTE.test(part.tool) ? "promised" : "worked"] = true;
      if (part.kind !== "text") continue;
      reply.promised ||= !reply.length && opensWithPromise(original);
      reply.opening ||= part.text.slice(0, BRIEF_REPLY).toLowerCase();
      reply.length += part.text.length;
    }
    if (reply.worked) break;
  }
  return { ...reply, brief: !reply.worked && reply.length > 0 && reply.length <= BRIEF_REPLY };
}

/**
 * Returns a function that scores each sentence of the user's by how likely it is to matter long after it was said. It
 * must be given the user's messages in order. A score depends only on a message, its reply and what came before.
 */
export function findStanding(
  messages: TranscriptMessage[],
): (message: TranscriptMessage, sentences: Sentence[]) => Scored[] {
  const uses = new Map<string, number>();
  const timesSaid = new Map<string, number>();
  /** For each rare word, the newest standing sentence that has it. */
  const subjects = new Map<string, Scored>();
  // A reply is a sign only as far as it is unlike the recent ones: where no request brings work, none stands out by that.
  const usual = { worked: 0, brief: 0.5, promised: 0 };
  let count = 0;
  let last: { message: TranscriptMessage; reply: ReturnType<typeof readReply> } | undefined;

  return (message, sentences) => {
    if (last?.message !== message) last = { message, reply: readReply(messages, message) };
    const { reply } = last;
    const scale = Math.log(++count + 8);
    const rarityOf = (word: string) => Math.max(0, 1 - Math.log(1 + (uses.get(word) ?? 0)) / scale);
    const asksNothing = !sentences.some(({ asks }) => asks);
    const taken =
      Number(!reply.worked) * usual.worked * SIGNS.noWork +
      Number(reply.brief) * (1 - usual.brief) * SIGNS.briefReply +
      Number(reply.promised) * (1 - usual.promised) * SIGNS.promised;

    const scored = sentences.map((sentence): Scored => {
      const { text, words, asks, namesAThing, cues } = sentence;
      // Adding 2 to the length lowers the score of a very short sentence, such as "go on", however rare its words are.
      const rarity = sum(words, rarityOf) / (words.length + 2);
      const unusual = rarity * (SIGNS.rare + (namesAThing ? 0 : SIGNS.rareAndNamesNothing));
      if (text.length > LONGEST_SENTENCE || (timesSaid.get(text) ?? 0) >= MOST_TIMES_SAID)
        return { sentence, unusual, score: unusual };
      // The reply to a long message speaks for a sentence only as far as it takes up that sentence's words.
      const share =
        asksNothing && sentences.length <= FEW_SENTENCES
          ? 1
          : taken && Math.min(1, (2 * sum(words, (word) => Number(reply.opening.includes(word)))) / (words.length + 1));
      const form = asks ? 0 : SIGNS.statement + Number(asksNothing) * SIGNS.asksNothing + taken * share;
      const [strongest = 0, second = 0] = (Object.keys(cues) as (keyof typeof cues)[])
        .map((cue) => (cues[cue] ? SIGNS[cue] : 0))
        .sort((a, b) => b - a);
      return { sentence, unusual, score: unusual + (form + strongest + second / 2) * Math.min(1, words.length / 4) };
    });

    const standing = scored.filter(({ score }) => score >= STANDING_SCORE);
    // A statement on the subject of an earlier order may replace it, so it must last as long as that order does.
    for (const one of scored) {
      const { words, asks, cues } = one.sentence;
      const sure = cues.change || cues.lasting || reply.promised || (reply.brief && usual.brief < 0.5);
      if (asks || !(sure || (asksNothing && !reply.worked && sentences.length <= FEW_SENTENCES))) continue;
      const shared = new Map<Scored, number>();
      for (const word of words) {
        const earlier = subjects.get(word);
        if (earlier && rarityOf(word) >= TELLING_RARITY) shared.set(earlier, (shared.get(earlier) ?? 0) + 1);
      }
      for (const [earlier, many] of shared)
        if (many >= Math.max(sure ? 1 : 2, Math.min(words.length, earlier.sentence.words.length) / (sure ? 8 : 4)))
          one.score = Math.max(one.score, earlier.score);
    }
    for (const one of standing) for (const word of one.sentence.words) subjects.set(word, one);

    for (const word of new Set(sentences.flatMap(({ words }) => words))) uses.set(word, (uses.get(word) ?? 0) + 1);
    for (const { text } of sentences) timesSaid.set(text, (timesSaid.get(text) ?? 0) + 1);
    for (const sign of ["worked", "brief", "promised"] as const)
      usual[sign] += (Number(reply[sign]) - usual[sign]) / Math.min(count + 1, 30);
    return scored;
  };
}
