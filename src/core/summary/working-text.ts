import { groupBy } from "../../base/lists.ts";
import { keepLetters, oneLine } from "../../base/text.ts";
import { toHandle } from "../transcript/hash.ts";
import { remember } from "../transcript/notes.ts";
import { frame, quote } from "../transcript/quote.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import { inFileOrder } from "../working-set/file-order.ts";
import { editsImports, withoutImports } from "../working-set/imports.ts";
import { GAP, type Passage } from "../working-set/passages.ts";
import { choosePassages, isProse } from "../working-set/working-set.ts";
import { grant } from "./claims.ts";
import type { SummarySource } from "./source.ts";
import { joinWritten, type Written } from "./trace-quotes.ts";

const HEADING = `Excerpts of the files in use, as last read or written. ${GAP} marks lines left out, secrets are masked, and later turns may have changed these:`;
const MOST_FILES = 10;
const LIST_TOKENS = 400;
/** A passage is left out where this share of its lines stands in the summary already. */
const REPEATED_SHARE = 0.8;

/** The rest of the open state: the files being edited, and their text, so that the next edit needs no new read. */
export function workingText(
  source: SummarySource,
  { budget, written }: { budget: number; written: string },
): Written[] {
  const { working, messages, relevance } = source;
  const keepImports = new Set(
    working
      .files()
      .filter(editsImports)
      .map(({ path }) => path),
  );
  const ranked = working
    .passages()
    .filter(({ original }) => original.message.index < messages.length)
    .flatMap((passage) => (keepImports.has(passage.path) ? [passage] : withSubstance(passage)))
    .map((passage) => ({ passage, match: relevance(`${passage.event.path}\n${passage.text}`) }))
    .sort((a, b) => b.match - a.match)
    .map(({ passage }) => passage);
  const list = editedFiles(source, Math.min(budget, LIST_TOKENS));
  const chosen = choosePassages(withoutRepeats(ranked, written), budget - estimateTokens(joinWritten(list)));
  const files = groupBy(
    [...chosen].sort(([a], [b]) => a.message.index - b.message.index).flatMap(([, passages]) => passages),
    ({ path }) => path,
  );
  const texts = [...files].map(([path, passages]) => {
    const events = working.files().findLast((file) => file.path === path)?.events ?? [];
    const text = `${oneLine(quote(path), 300)}: ${frame("tool_text", quote(inFileOrder(passages, events)))}`;
    return { text, from: [...new Set(passages.map(({ original }) => original))] };
  });
  return texts.length ? [...list, { text: HEADING }, ...texts] : list;
}

const codeOf = remember(({ text }: Passage) => withoutImports(text));

/** The passage without its imports, or nothing if it is all imports. */
function withSubstance(passage: Passage): Passage[] {
  const text = isProse(passage.path) ? passage.text : codeOf(passage);
  if (text === passage.text) return [passage];
  return /\w{3}/.test(text) ? [{ ...passage, text, tokens: estimateTokens(text), notes: [] }] : [];
}

const linesIn = (text: string) =>
  text
    .split("\n")
    .map(keepLetters)
    .filter(({ length }) => length > 8);
const linesInPassage = remember(({ text }: Passage) => linesIn(text));

/**
 * Drops passages whose lines are already shown. That happens when a plan is both in the summary and in a file, or when
 * a file was moved or copied and so appears under two names.
 */
function withoutRepeats(passages: Passage[], written: string): Passage[] {
  const shown = new Set(linesIn(written));
  return passages.filter((passage) => {
    const lines = linesInPassage(passage);
    if (lines.length > 2 && lines.filter((line) => shown.has(line)).length >= lines.length * REPEATED_SHARE)
      return false;
    for (const line of lines) shown.add(line);
    return true;
  });
}

function editedFiles({ working, relevance, shortenPaths }: SummarySource, budget: number): Written[] {
  const claims = working
    .edited()
    .slice(0, MOST_FILES)
    .map(({ path, events }, index) => {
      // A command that changed the file is no copy of it, and makes any earlier one stale.
      const lastWhole = events.findLast(({ whole }) => whole);
      const copy = lastWhole?.lines.length ? lastWhole.original : undefined;
      const where = copy ? `, whole as of message ${copy.message.number} in ${toHandle(copy.hash)}` : "";
      const texts = [`- ${oneLine(shortenPaths(quote(path)), 300)}${where}`];
      return { heading: "Files being edited:", texts, rank: -index, relevance: relevance(path) };
    });
  return grant(claims, budget);
}
