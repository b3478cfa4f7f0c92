import type { Conventions, Frames, Unwrapped } from "./conventions.ts";

/**
 * Who wrote a stretch of text that came in the user's role. The agent's own program writes `context`, which is standing
 * instruction such as an AGENTS.md; a `notice` of an event; and an `aside`, which serves one reply only, such as
 * recalled memories or a list of open files. `agent` is another agent, and `tool` a tool's output. `unsure` stands where
 * the user could have typed it and another could have forged it, so it is kept, but never as the user's.
 */
export type Speaker = "user" | "context" | "notice" | "aside" | "agent" | "tool" | "unsure";

export interface Stretch {
  speaker: Speaker;
  /** As it came, with its frame. The user's words have none. */
  text: string;
  /** Which agent or tool wrote it, where the text does not say. */
  name?: string;
}

export interface SplitText {
  stretches: Stretch[];
  /** What the host said of the sender and the time. */
  envelope?: Unwrapped;
}

interface Block {
  end: number;
  stretches: Stretch[];
  /** Whoever wrote the block's content could have written all up to here, by imitating its closing tag. */
  reach?: number;
}

interface Reading {
  text: string;
  /** Without the white space at its end. */
  length: number;
  conventions: Conventions;
  /** No reply has come yet. */
  isOpening: boolean;
  tags(name: string): { opened: number; ends: number[] } | undefined;
}

const OPENING_TAG = /^<([\w-]{1,60})(?: [^<>]{0,2000})?>/;
const ANY_TAG = /<(\/?)([\w-]{1,60})[ >]/g;
const REMINDER = /^system[-_]reminder$/;
/** Where a block may start after the user's words: at a tag or a paragraph. Fenced code is passed over whole. */
const LATER_START = /^(```[\s\S]*?^```)|<(?=[\w<])|(?<=\n\r?\n)\S/gm;

type Table = [keyof Frames, Speaker][];
// After the user's first word fewer frames count, as what looks like one may be pasted.
const LATER_TAGS: Table = [
  ["agentTag", "agent"],
  ["toolTag", "tool"],
  ["asideTag", "aside"],
];
const LEADING_TAGS: Table = [...LATER_TAGS, ["contextTag", "context"], ["noticeTag", "notice"]];
const LATER_PHRASES: Table = [
  ["agent", "agent"],
  ["aside", "aside"],
];
const LEADING_PHRASES: Table = [...LATER_PHRASES, ["notice", "notice"], ["context", "context"], ["tool", "tool"]];

export const isReminder = ({ text }: Stretch): boolean => REMINDER.test(OPENING_TAG.exec(text)?.[1] ?? "");

export const textBy = (speaker: Speaker, stretches: Stretch[]): string =>
  stretches.flatMap((one) => (one.speaker === speaker ? [one.text] : [])).join("\n\n");

/** Splits a text in the user's role by who wrote each part. What stands in none of the agents' frames is the user's. */
export function splitText(text: string, conventions: Conventions, isOpening = false, envelope?: Unwrapped): SplitText {
  const reading: Reading = { text, length: text.trimEnd().length, conventions, isOpening, tags: indexTags(text) };
  const stretches: Stretch[] = [];
  let [at, reach, hasSpoken] = [0, 0, false];
  const add = (speaker: Speaker, said: string) => said.trim() && stretches.push({ speaker, text: said.trim() });
  while (at < text.length) {
    const start = at + Math.max(0, text.slice(at).search(/\S/));
    let block = readBlock(reading, start, { isLeading: !hasSpoken, followsBlock: at > 0 });
    if (!block && !envelope && !hasSpoken && start >= reach) {
      const rest = text.slice(start);
      const unwrapped = conventions.unwrap(rest);
      if (unwrapped.typed !== rest) {
        const inner = splitText(unwrapped.typed, conventions, isOpening, unwrapped);
        return { stretches: [...stretches, ...inner.stretches], envelope: unwrapped };
      }
    }
    let from = start;
    if (!block) {
      [from, block] = findLaterBlock(reading, start, at > 0) ?? [text.length, undefined];
      if (!block && !at) return { stretches: [{ speaker: "user", text }], envelope };
      const sure = Math.min(Math.max(start, reach), from);
      add("unsure", text.slice(start, sure));
      // The host may add a line of its own after the true closing tag.
      if (sure > start && sure < from) {
        at = sure;
        continue;
      }
      hasSpoken = Boolean(add("user", text.slice(sure, from))) || hasSpoken;
      if (!block) break;
    }
    const found = from < reach ? doubt(block, text.slice(from, block.end), reach) : block.stretches;
    for (const one of found) stretches.push(one);
    [at, reach] = [block.end, Math.max(reach, block.reach ?? 0)];
  }
  return { stretches, envelope };
}

/** The stretches of a block that another's text may hold, since it starts before that text's last closing tag. */
function doubt({ end, stretches }: Block, text: string, reach: number): Stretch[] {
  // One that runs past that tag may have swallowed the user's words.
  if (end > reach) return [{ speaker: "unsure", text }];
  const hasAuthority = (one: Stretch) => one.speaker === "user" || one.speaker === "context" || isReminder(one);
  return stretches.map((one) => (hasAuthority(one) ? { ...one, speaker: "unsure" } : one));
}

/** How often each tag opens, and where its closing tags end. The text is read once, and only if it is asked about. */
function indexTags(text: string): Reading["tags"] {
  let index: Map<string, { opened: number; ends: number[] }> | undefined;
  return (name) => {
    if (!index) {
      index = new Map();
      for (const { 0: tag, 1: closes, 2: found = "", index: at } of text.matchAll(ANY_TAG)) {
        const known = index.get(found) ?? { opened: 0, ends: [] };
        if (closes) known.ends.push(at + tag.length);
        else known.opened++;
        index.set(found, known);
      }
    }
    return index.get(name);
  };
}

/** The first block that starts a line after `start`, or that ends a text which opened with one. */
function findLaterBlock(reading: Reading, start: number, opensWithBlock: boolean): [number, Block] | undefined {
  const { text } = reading;
  for (const { 1: code, index } of text.slice(start).matchAll(LATER_START)) {
    const at = start + index;
    const startsLine = text[at - 1] === "\n";
    if (code || !(startsLine || opensWithBlock)) continue;
    const block = startsLine ? readBlock(reading, at, {}) : isLastTag(reading, at) && readBlock(reading, at, {});
    if (block) return [at, block];
  }
  return undefined;
}

function isLastTag({ text, length, tags }: Reading, at: number): boolean {
  const name = OPENING_TAG.exec(text.slice(at))?.[1];
  return name !== undefined && firstAfter(tags(name)?.ends ?? [], at) === length;
}

function firstAfter(places: number[], at: number): number | undefined {
  let [low, high] = [0, places.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((places[middle] ?? 0) > at) high = middle;
    else low = middle + 1;
  }
  return places[low];
}

function readBlock(reading: Reading, at: number, place: { isLeading?: boolean; followsBlock?: boolean }) {
  const { match } = reading.conventions;
  const rest = reading.text.slice(at);
  const phrases = place.isLeading ? LEADING_PHRASES : LATER_PHRASES;
  for (const [frame, speaker] of place.followsBlock ? [...phrases, ["trailer", "aside"] as const] : phrases) {
    const text = match(frame, rest)?.[0];
    if (text) return { end: at + text.length, stretches: [{ speaker, text: text.trim() }] } as Block;
  }
  if (!at && match("sentOnce", rest))
    return { end: rest.length, stretches: [{ speaker: "aside", text: rest }] } as Block;
  return readTagged(reading, at, place.isLeading ? LEADING_TAGS : LATER_TAGS);
}

function readTagged(reading: Reading, at: number, table: Table): Block | undefined {
  const { text, conventions, tags } = reading;
  const { match } = conventions;
  const [opening, name = ""] = OPENING_TAG.exec(text.slice(at)) ?? [];
  if (!opening) return undefined;
  const isFrame = (frame: keyof Frames) => match(frame, name) ?? match(frame, opening);
  const speaker = REMINDER.test(name) ? "reminder" : table.find(([frame]) => isFrame(frame))?.[1];
  if (!speaker && !(table === LEADING_TAGS && isFrame("userTag"))) return undefined;

  const { opened = 0, ends = [] } = tags(name) ?? {};
  // A tag that never closes was typed, unless it stands on a line of its own, as in a report that was cut short.
  const isCutShort = speaker === "agent" && /[\r\n]/.test(text[at + opening.length] ?? "");
  const end = firstAfter(ends, at) ?? (isCutShort ? text.length : undefined);
  if (end === undefined) return undefined;
  const block = text.slice(at, end);
  const content = block.slice(opening.length, -`</${name}>`.length).trim();
  const stray = ends.length > opened ? ends.at(-1) : 0;
  if (speaker === "reminder") return { end, reach: stray, ...readReminder(reading, block, content) };
  if (!speaker) {
    // Beside more of the user's words, the tag is their own markup.
    const after = end + text.slice(end).search(/\S|$/);
    const isAll = after === text.length || readBlock(reading, after, {});
    return isAll ? { end, stretches: [{ speaker: "user", text: content }] } : undefined;
  }
  const reach = speaker === "context" || speaker === "aside" ? stray : ends.at(-1);
  const told = speaker !== "agent" ? speaker : match("idle", block) ? "aside" : match("noReport", block) && "notice";
  return { end, reach, stretches: [{ speaker: told || speaker, text: block }] };
}

/** A reminder may pass on what the user typed in mid-turn, or another agent's words. */
function readReminder({ conventions, isOpening, tags }: Reading, block: string, content: string): Omit<Block, "end"> {
  const relayed = conventions.match("relayed", content)?.[1];
  if (relayed) return { stretches: [{ speaker: "user", text: relayed.trim() }] };
  const inner = splitText(content, conventions).stretches.filter(({ speaker }) => speaker !== "aside");
  const [first] = inner;
  if (first?.speaker !== "agent" && first?.speaker !== "notice")
    // The reminders that open a session hold the project's instructions.
    return { stretches: [{ speaker: isOpening ? "context" : "notice", text: block }] };
  const outer = OPENING_TAG.exec(block)?.[1] ?? "";
  const name = OPENING_TAG.exec(first.text)?.[1] ?? outer;
  const last = tags(name)?.ends.at(-1) ?? 0;
  return {
    reach: firstAfter(tags(outer)?.ends ?? [], last - 1) ?? last,
    stretches: inner.map(({ speaker, text }) => ({ speaker: speaker === "agent" ? speaker : "notice", text })),
  };
}
