import { groupBy, sum } from "../../base/lists.ts";
import { boundaryAt, keepLetters } from "../../base/text.ts";
import { sentencesIn } from "../../core/summary/prose/shorten.ts";
import { createTermReader } from "../../store/index/terms.ts";
import type { FoundOriginal } from "../../store/store.ts";
import type { Clue } from "../recall/clues.ts";
import { withoutLineNumbers } from "../recall/rank-passages.ts";
import type { Relevant } from "./find-relevant.ts";

/** A longer run without an end of a sentence, such as a line of JSON, is taken in pieces. */
const LONGEST_SENTENCE = 600;
const PIECE = new RegExp(`[^]{1,${LONGEST_SENTENCE / 2}}(?:\\s|\\\\n|$)|[^]{1,${LONGEST_SENTENCE / 2}}`, "gu");
/** An excerpt takes in the sentences around it until it is this long, so that it says what it is about. */
const LEAST_LENGTH = 80;
/** A sentence is worth this share of the one beside it, if that is more than its own clues give it. */
const NEIGHBOUR_SHARE = 0.8;
/** A reply, and the sentence with which the user opens a message, count as if they held this share of their passage's clues. */
const LEAD_SHARE = 0.5;
/** Where the view has a passage's best sentences already, what is left over is seldom worth showing. */
const LEAST_SHARE = { toOpen: 0.2, toAdd: 0.02 };
/** A shorter sentence, such as a heading, opens no excerpt. */
const SCRAP = 24;
/** It is added to each rank, so that the first few passages are worth nearly the same. */
const RANK_OFFSET = 4;

export interface Sentence {
  text: string;
  start: number;
}

/** What is chosen of one original, in its order. */
export interface Excerpt {
  original: FoundOriginal;
  holding: number;
  sentences: Sentence[];
}

export interface Choosing {
  clues: Clue[];
  /** In bytes. */
  budget: number;
  /** The bytes that it takes to say where an excerpt is from. */
  headingSize(original: FoundOriginal, sentence: Sentence): number;
  /** Whether a sentence may be shown, and would be news to the model. */
  isWanted(sentence: Sentence, original: FoundOriginal): boolean;
}

/**
 * Fills a budget with the sentences that are worth most. A sentence's worth follows its passage's rank, and the clues in
 * it and near it. So the best passages come nearly whole, and many lesser ones give a sentence each.
 */
export function chooseExcerpts(passages: Relevant[], { clues, budget, headingSize, isWanted }: Choosing): Excerpt[] {
  const termsIn = createTermReader();
  const weights = new Map(clues.map(({ term, weight }) => [term, weight]));
  const offers = passages.flatMap((passage, rank) => {
    const sentences = splitSentences(passage);
    const held = sentences.map(({ text }) => sum(termsIn(text), (term) => weights.get(term) ?? 0));
    const inAll = sum(new Set(sentences.flatMap(({ text }) => termsIn(text))), (term) => weights.get(term) ?? 0);
    return sentences.map(({ start }, index) => {
      const near = Math.max(...held.map((weight, other) => weight * NEIGHBOUR_SHARE ** Math.abs(other - index)));
      const isLead = passage.replyTo || !inAll || (!start && passage.original.kind === "user");
      const share = Math.max(isLead ? LEAD_SHARE : 0, near / (inAll || 1));
      return { passage, sentences, index, share, worth: share / (rank + RANK_OFFSET) };
    });
  });

  const chosen: (Sentence & { passage: Relevant })[] = [];
  const [shown, opened] = [new Set<string>(), new Set<number>()];
  let left = budget;
  for (const { passage, sentences, index, share } of offers.sort((a, b) => b.worth - a.worth)) {
    if (left < LEAST_LENGTH) break;
    const { original, holding } = passage;
    const isNew = (one: Sentence) => !shown.has(keepLetters(one.text)) && isWanted(one, original);
    const own = sentences[index];
    if (!own || Buffer.byteLength(own.text) > left || !isNew(own)) continue;
    const isAlone = !chosen.some((one) => one.passage === passage);
    const isScrap = isAlone && !passage.replyTo && (share < LEAST_SHARE.toOpen || Buffer.byteLength(own.text) < SCRAP);
    if (isScrap || share < LEAST_SHARE.toAdd) continue;
    const taken = [own];
    for (const other of isAlone ? [1, -1, 2, -2].flatMap((step) => sentences[index + step] ?? []) : [])
      if (sum(taken, ({ text }) => Buffer.byteLength(text)) < LEAST_LENGTH && isNew(other)) taken.push(other);
    const cost =
      sum(taken, ({ text }) => Buffer.byteLength(text) + 4) + (opened.has(holding) ? 0 : headingSize(original, own));
    if (cost > left) continue;
    left -= cost;
    opened.add(holding);
    for (const one of taken) {
      shown.add(keepLetters(one.text));
      chosen.push({ ...one, passage });
    }
  }
  const hasItsPlace = ({ passage: { replyTo } }: (typeof chosen)[number]) => !replyTo || opened.has(replyTo.holding);
  return [...groupBy(chosen.filter(hasItsPlace), ({ passage }) => passage.holding)].flatMap(([holding, own]) =>
    own[0] ? [{ holding, original: own[0].passage.original, sentences: own.sort((a, b) => a.start - b.start) }] : [],
  );
}

export const saysSomething = (text: string): boolean => /[\p{L}\p{N}]/u.test(withoutLineNumbers(text));

/** The whole sentences that a passage touches. */
function splitSentences({ original: { text }, start, end }: Relevant): Sentence[] {
  const from = boundaryAt(text, Math.max(0, start - LONGEST_SENTENCE));
  const around = text.slice(from, boundaryAt(text, end + LONGEST_SENTENCE));
  let at = 0;
  return around
    .split("\n")
    .flatMap(sentencesIn)
    .flatMap((one) => (one.length > LONGEST_SENTENCE ? (one.match(PIECE) ?? []) : [one]))
    .map((one) => {
      const found = around.indexOf(one.trim(), at);
      at = found + one.trim().length;
      return { text: one.trim(), start: from + found };
    })
    .filter((one) => one.start < end && one.start + one.text.length > start && saysSomething(one.text));
}
