import { redact } from "../../base/redact.ts";
import { withoutColour, withoutEscapedSpace } from "../../base/text.ts";
import { remember } from "./notes.ts";
import { BYTES_PER_TOKEN } from "./tokens.ts";
import type { Original } from "./transcript.ts";
import { unpack } from "./wrapping.ts";

/** The anchors in a text, each with its number of mentions. A declaration counts as several mentions. */
export type Anchors = ReadonlyMap<string, number>;

const CANDIDATE = /https?:\/\/[^\s"'`<>()[\]\\]{4,300}|#\d{2,7}\b|[/~.@]?\w[\w./@-]{0,400}/;
/** Most words are plain. To pass over them inside the pattern costs far less than a match for each. */
const NEXT_CANDIDATE = new RegExp(
  `(?:(?:[A-Za-z][a-z]{0,40}|\\d{1,9})[\\s(){},;="'\`]{1,40}){0,50}(${CANDIDATE.source})`,
  "g",
);
const UNGUESSABLE = /[a-z][A-Z]|\w[_./]\w|[a-z]\d|\d[a-z]|[A-Z]-\d|^#/;
// Sizes, durations, times and fragments of base64 look like anchors, but are rarely needed again.
const NOISE = /^[\d._/-]+[a-zA-Z]{0,3}$|^\d{4}-\d\d-\d\dT\d\d$|^[A-Za-z0-9]{65,}$/;
const AFTER_DECLARATION = /(?<=\b(?:func|function|def|fn|class|interface|type|struct|enum|trait|const)\s|^\) )/y;
const MIN_LENGTH = 6;
const MAX_LENGTH = 160;
const DECLARED_WEIGHT = 3;
/** The most anchors that are taken from one text. No view has room for more than a few thousand. */
const MOST_OF_ONE_TEXT = 50_000;

export function findAnchors(text: string): Anchors {
  const anchors = new Map<string, number>();
  const source = withoutEscapedSpace(redact(withoutColour(text)));
  NEXT_CANDIDATE.lastIndex = 0;
  for (let match = NEXT_CANDIDATE.exec(source); match; match = NEXT_CANDIDATE.exec(source)) {
    const word = match[1] as string;
    if (word.length < MIN_LENGTH && word[0] !== "#") continue;
    const anchor = trimPunctuation(word);
    if ((anchor.length < MIN_LENGTH && anchor[0] !== "#") || anchor.length > MAX_LENGTH) continue;
    const known = anchors.get(anchor);
    if (known === undefined && (!UNGUESSABLE.test(anchor) || NOISE.test(anchor))) continue;
    AFTER_DECLARATION.lastIndex = NEXT_CANDIDATE.lastIndex - word.length;
    const declared = AFTER_DECLARATION.test(source);
    anchors.set(anchor, (known ?? 0) + (declared ? DECLARED_WEIGHT : 1));
    if (anchors.size === MOST_OF_ONE_TEXT) break;
  }
  return anchors;
}

function trimPunctuation(word: string): string {
  let end = word.length;
  while (end > 0 && "./@-,;:".includes(word.charAt(end - 1))) end--;
  return word.slice(0, end);
}

export const anchorsIn = remember(
  (original: Original) =>
    findAnchors(original.part.kind === "media" && original.part.binary ? "" : unpack(original).output),
  ({ call }) => [call?.notes],
);

/** The anchors that a view already shows, whole or as the end of a longer one. */
export class ShownAnchors {
  readonly #shown = new Set<string>();

  has(anchor: string): boolean {
    return this.#shown.has(anchor);
  }

  add(anchors: Iterable<string>): void {
    for (const anchor of anchors) {
      if (this.#shown.has(anchor)) continue;
      this.#shown.add(anchor);
      for (let index = 0; index < anchor.length; index++)
        if (anchor[index] === "." || anchor[index] === "/") this.#shown.add(anchor.slice(index + 1));
    }
  }
}

/** Picks the best candidates that the view does not show yet, within a budget in tokens, and adds them to `shown`. */
export function pickAnchors(options: {
  candidates: Iterable<string>;
  score: (anchor: string) => number;
  shown: ShownAnchors;
  budget: number;
}): string[] {
  const { candidates, score, shown } = options;
  const ranked: { anchor: string; score: number }[] = [];
  for (const anchor of candidates) if (!shown.has(anchor)) ranked.push({ anchor, score: score(anchor) });
  ranked.sort((a, b) => b.score - a.score);
  const picked: string[] = [];
  let bytes = options.budget * BYTES_PER_TOKEN;
  for (const { anchor } of ranked) {
    if (bytes < MIN_LENGTH) break;
    if (shown.has(anchor) || anchor.length >= bytes) continue;
    bytes -= anchor.length + 1;
    picked.push(anchor);
    shown.add([anchor]);
  }
  return picked;
}
