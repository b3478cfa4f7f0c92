import { largest, sum } from "../../../base/lists.ts";
import { formatCount, headAndTail } from "../../../base/text.ts";
import { toHandle } from "../../transcript/hash.ts";
import { remember } from "../../transcript/notes.ts";
import { frameRequest, identifySpeaker, saidBy, senderOf } from "../../transcript/speaker.ts";
import { charactersFor, estimateTokens } from "../../transcript/tokens.ts";
import { type Original, originalsIn } from "../../transcript/transcript.ts";
import { MOST_CHARACTERS } from "../prose/plain-text.ts";
import { OMITTED } from "../prose/shorten.ts";
import { withoutPastes } from "../prose/without-pastes.ts";
import { excerpt, type SummarySource } from "../source.ts";
import { createLine, type Line, WORTH, wordings } from "./line.ts";
import { findStanding, readSentences, type Scored, STANDING_SCORE } from "./standing.ts";

/** A message up to this length is assumed to be typed, not pasted, and is kept whole if there is room. */
const TYPED_CHARACTERS = 2000;
const LONG_LENGTHS = [600, 2000, 6000, 20_000];
/** The share of the conversation's budget that the user's latest request may take. */
const LATEST_SHARE = 0.45;
/** A request up to this size may take more, if it is then whole. */
const WHOLE_LATEST = { tokens: 2500, share: 0.9 };
const MOST_LIVE_PARTS = 8;
/** A message up to this length is never cut down to its standing sentences. */
const SHORT_CHARACTERS = 300;
const MOST_STANDING_SENTENCES = 4;
const MARKUP = /`|\*\*|\]\(|^[#|]/;
/** A statement this short, after an order, is often its exception or its reason. */
const RIDER_CHARACTERS = 60;
/** This outweighs age, so the oldest standing order outranks the newest chatter. */
const STANDING_WEIGHT = 2;

/**
 * Makes a line for each user text before the tail. `latest` holds the lines of the request that is still in progress.
 */
export function requestLines(source: SummarySource, budget: number): { lines: Map<Original, Line>; latest: Set<Line> } {
  const spoken = originalsIn(source.transcript.messages).filter((original) => identifySpeaker(original) === "user");
  const said = spoken.filter(({ message }) => message.index < source.messages.length);
  const live = said.filter(({ message }) => message === spoken.at(-1)?.message).slice(-MOST_LIVE_PARTS);
  const score = findStanding(source.transcript.messages);
  const lines = new Map<Original, Line>();
  const staysWhole =
    sum(live, (one) => estimateTokens(typedText(one))) <= Math.min(WHOLE_LATEST.tokens, budget * WHOLE_LATEST.share);
  for (const original of said) {
    const { message } = original;
    const text = typedText(original);
    const framed = (words: string) => frameRequest(original, words);
    const line = { ...bareLine(original) };
    if (live.includes(original)) {
      const length = staysWhole ? Infinity : charactersFor(text, (budget * LATEST_SHARE) / live.length);
      const words = excerpt(source, original, text, length);
      line.wordings = wordings([framed(words)], WORTH.request);
    } else {
      const scored = isTemplate(original) ? [] : score(message, sentencesOf(original));
      line.isStanding = scored.some((one) => one.score >= STANDING_SCORE);
      line.wordings = pastWordings(original, scored).map((one) => ({ ...one, text: framed(one.text) }));
    }
    lines.set(original, line);
  }
  return { lines, latest: new Set(live.flatMap((original) => lines.get(original) ?? [])) };
}

/** Which words of a text are the user's can depend on the reply before it. */
const usersWords = (original: Original) => [saidBy("user", original)];

const typedText = remember((original: Original) => asTyped(original).toWellFormed(), usersWords);
const typedExcerpt = (original: Original) => headAndTail(typedText(original), MOST_CHARACTERS, () => "");

/** A request's line without its wordings, which depend on the other requests. */
const bareLine = remember(
  (original: Original) => {
    // Two people who say the same do not repeat each other.
    const sender = senderOf(original);
    return createLine(original.message, "request", `${sender ? `${sender}: ` : ""}${typedExcerpt(original)}`, []);
  },
  (original) => [original.message.number, senderOf(original), ...usersWords(original)],
);

/** Restores a slash command to the form that the user typed. */
function asTyped(original: Original): string {
  const text = saidBy("user", original);
  const [, name, args] = (text.length <= TYPED_CHARACTERS && original.message.conventions.match("command", text)) || [];
  return name ? `${name} ${args ?? ""}`.trim() : text;
}

/** An earlier message's wordings. The shortest is its standing sentences, which every fuller one has too. */
function pastWordings(original: Original, scored: Scored[]): Line["wordings"] {
  const text = typedText(original);
  const opens = original.message.turn === 0;
  const worthOf = (score: number) =>
    WORTH.request * (1 + Number(opens) + score) * (score >= STANDING_SCORE ? STANDING_WEIGHT : 1);
  const best = worthOf(largest(scored, ({ score }) => score));
  if (text.length <= SHORT_CHARACTERS) return wordings([text], best);

  const standing = standingSentences(scored);
  const extract = standing.length ? [{ text: writeExtract(text, standing), worth: best }] : [];
  if (text.length <= TYPED_CHARACTERS) {
    if (extract.some((one) => one.text.length > text.length * 0.8)) return wordings([text], best);
    const unusual = sum(scored, (one) => one.unusual * one.sentence.text.length) / text.length;
    return [...extract, { text, worth: worthOf(unusual) }];
  }
  // A long message in the user's own prose, such as a specification, keeps far more than a pasted log does.
  const texts = shortenedTexts(original).map((shortened) => {
    const lost = standing.filter((sentence) => !shortened.includes(sentence));
    const gap = gapIn(original);
    return lost.length ? shortened.replace(gap, () => `${gap} ${lost.join(` ${OMITTED} `)} ${OMITTED}`) : shortened;
  });
  // The opening message sets the task.
  const worths = isTemplate(original) ? WORTH.template : opens ? WORTH.opening : WORTH.longRequest;
  return [...extract, ...wordings(texts, worths)];
}

function standingSentences(scored: Scored[]): string[] {
  const standing = scored.filter(({ score }) => score >= STANDING_SCORE).sort((a, b) => b.score - a.score);
  const kept = new Set<Scored | undefined>(standing.slice(0, MOST_STANDING_SENTENCES));
  const isRider = ({ sentence: { text, asks } }: Scored) =>
    !asks && text.length <= RIDER_CHARACTERS && !/[:：]$/.test(text);
  return scored
    .filter((one, at) => kept.has(one) || (kept.has(scored[at - 1]) && isRider(one)))
    .map(({ sentence }) => sentence.text);
}

/** These sentences of a text, with a mark wherever words are left out. */
function writeExtract(text: string, sentences: string[]): string {
  let end = 0;
  const pieces = sentences.flatMap((sentence) => {
    const start = Math.max(end, text.indexOf(sentence, end));
    const skipped = text.slice(end, start).trim();
    end = start + sentence.length;
    return skipped ? [OMITTED, sentence] : [sentence];
  });
  return [...pieces, ...(text.slice(end).trim() ? [OMITTED] : [])].join(" ");
}

const gapIn = ({ part, hash }: Original) => `[… ${formatCount(part.text.length)} characters in all: ${toHandle(hash)}]`;

const ownProse = remember((original: Original) => {
  const text = typedExcerpt(original);
  return text.length <= TYPED_CHARACTERS ? text : withoutPastes(text, () => gapIn(original));
}, usersWords);

const shortenedTexts = remember(
  (original: Original) => LONG_LENGTHS.map((length) => headAndTail(ownProse(original), length, () => gapIn(original))),
  usersWords,
);

/** In a long message, a sentence with markup most likely comes from a pasted review or page, unless it opens as an order. */
const sentencesOf = remember((original: Original) => {
  const sentences = readSentences(ownProse(original));
  if (typedText(original).length <= TYPED_CHARACTERS) return sentences;
  return sentences.filter(({ text, cues }) => cues.opensWithLasting || !MARKUP.test(text));
}, usersWords);

/**
 * Whether this is the expanded text of a slash command or a skill, which the user did not write. An agent sends such
 * text in the user's role, right after the command's name or the skill's result.
 */
function isTemplate(original: Original): boolean {
  const { originals, conventions } = original.message;
  const before = originals[originals.indexOf(original) - 1];
  return before?.call?.kind === "skill" || Boolean(conventions.match("commandEcho", before?.part.text ?? ""));
}
