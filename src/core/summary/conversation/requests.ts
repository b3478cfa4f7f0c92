import { sum } from "../../../base/lists.ts";
import { formatCount, headAndTail } from "../../../base/text.ts";
import { toHandle } from "../../transcript/hash.ts";
import { remember } from "../../transcript/notes.ts";
import { frameRequest, identifySpeaker, saidBy, senderOf } from "../../transcript/speaker.ts";
import { charactersFor } from "../../transcript/tokens.ts";
import { type Original, originalsIn } from "../../transcript/transcript.ts";
import { wordsIn } from "../../transcript/words.ts";
import { MOST_CHARACTERS } from "../prose/plain-text.ts";
import { withoutPastes } from "../prose/without-pastes.ts";
import { excerpt, type SummarySource } from "../source.ts";
import { createLine, type Line, WORTH, wordings } from "./line.ts";

/** A message up to this length is assumed to be typed, not pasted, and is kept whole or not at all. */
const TYPED_CHARACTERS = 2000;
const LONG_LENGTHS = [600, 2000, 6000, 20_000];
/** The share of the conversation's budget that the user's latest request may take. */
const LATEST_SHARE = 0.45;
const MOST_LIVE_PARTS = 8;
const LATEST = "The user's latest request, which the turns below are working on:";
const NAMES_A_THING = /\w[_./]\w|[a-z][A-Z]|\d/;

/**
 * Makes a line for each user text before the tail. `latest` holds the lines of the request that is still in progress.
 */
export function requestLines(source: SummarySource, budget: number): { lines: Map<Original, Line>; latest: Set<Line> } {
  const spoken = originalsIn(source.transcript.messages).filter((original) => identifySpeaker(original) === "user");
  const said = spoken.filter(({ message }) => message.index < source.messages.length);
  const live = said.filter(({ message }) => message === spoken.at(-1)?.message).slice(-MOST_LIVE_PARTS);
  const unusual = unusualness(said);
  const lines = new Map<Original, Line>();
  for (const original of said) {
    const { message } = original;
    const text = typedText(original);
    const framed = (words: string) => frameRequest(original, words);
    const line = { ...bareLine(original) };
    if (live.includes(original)) {
      const words = excerpt(source, original, text, charactersFor(text, (budget * LATEST_SHARE) / live.length));
      line.wordings = wordings([`${original === live[0] ? `${LATEST}\n` : ""}${framed(words)}`], WORTH.request);
    } else if (text.length <= TYPED_CHARACTERS) {
      const opening = message.turn === 0 ? 1 : 0;
      line.wordings = wordings([framed(text)], WORTH.request * (1 + opening + unusual(original)));
    } else line.wordings = longWordings(original).map((one) => ({ ...one, text: framed(one.text) }));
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

/** A long message in the user's own prose, such as a specification, keeps far more than a pasted log does. */
function longWordings(original: Original): Line["wordings"] {
  const { message } = original;
  // The opening message sets the task.
  const worths = isTemplate(original) ? WORTH.template : message.turn === 0 ? WORTH.opening : WORTH.longRequest;
  return wordings(shortenedTexts(original), worths);
}

const shortenedTexts = remember((original: Original) => {
  const gap = () => `[… ${formatCount(original.part.text.length)} characters in all: ${toHandle(original.hash)}]`;
  const prose = withoutPastes(typedExcerpt(original), gap);
  return LONG_LENGTHS.map((length) => headAndTail(prose, length, gap));
}, usersWords);

const distinctWords = remember(
  (original: Original) => [...new Set(wordsIn(saidBy("user", original).toLowerCase()))],
  usersWords,
);

/**
 * Whether this is the expanded text of a slash command or a skill, which the user did not write. An agent sends such
 * text in the user's role, right after the command's name or the skill's result.
 */
function isTemplate(original: Original): boolean {
  const { originals, conventions } = original.message;
  const before = originals[originals.indexOf(original) - 1];
  return before?.call?.kind === "skill" || Boolean(conventions.match("commandEcho", before?.part.text ?? ""));
}

/**
 * Returns a function that scores, from 0 to 3, how unlike the user's other messages a message is. Everyday requests
 * share their words. A standing instruction or a fact about the user is said once, in rare words, and names no file or
 * number, so it scores high. This works in any language.
 */
function unusualness(said: Original[]): (original: Original) => number {
  const typed = said.filter((one) => saidBy("user", one).length <= TYPED_CHARACTERS);
  const messagesPerWord = new Map<string, number>();
  for (const word of typed.flatMap((one) => distinctWords(one)))
    messagesPerWord.set(word, (messagesPerWord.get(word) ?? 0) + 1);
  return (original) => {
    const text = saidBy("user", original);
    const own = text.length <= TYPED_CHARACTERS ? distinctWords(original) : [];
    // Adding 2 to the length lowers the score of a very short message, such as "go on", however rare its words are.
    const rarity =
      sum(own, (word) => 1 - Math.log(messagesPerWord.get(word) ?? 1) / Math.log(typed.length + 1)) / (own.length + 2);
    return 2 * rarity + (NAMES_A_THING.test(text) ? 0 : rarity);
  };
}
