import { frame, quote } from "../transcript/quote.ts";
import { groupBy } from "../util/lists.ts";
import { oneLine } from "../util/text.ts";
import { GAP, joinPassages } from "../working-set/passages.ts";
import { choosePassages } from "../working-set/working-set.ts";
import type { Source } from "./source.ts";

const HEADING = `Excerpts of the files in use, as last read or written. ${GAP} marks lines left out, secrets are masked, and later turns may have changed these:`;

/** The rest of the open state: text of the working set, so that the next edit needs no new read. */
export function workingText({ working, messages, relevance }: Source, budget: number): string[] {
  const ranked = working
    .passages()
    .filter(({ original }) => original.message.index < messages.length)
    .map((passage) => ({ passage, match: relevance(`${passage.event.path}\n${passage.text}`) }))
    .sort((a, b) => b.match - a.match);
  const chosen = [
    ...choosePassages(
      ranked.map(({ passage }) => passage),
      budget,
    ),
  ].sort(([a], [b]) => a.message.index - b.message.index);
  const files = groupBy(
    chosen.flatMap(([, passages]) => passages),
    ({ event }) => event.path,
  );
  const texts = [...files].map(
    ([path, passages]) => `${oneLine(quote(path), 300)}: ${frame("tool_text", quote(joinPassages(passages)))}`,
  );
  return texts.length ? [HEADING, ...texts] : [];
}
