import { headAndTail } from "../../util/text.ts";

const STAMPED = /^\W{0,2}\d{2,4}[-:/]\d\d/;
const WORDY = /[\p{L}\p{M} ,.;!?'’"“”`*。，、；：！？「」（）-]/gu;
const LEAST_WORDY_SHARE = 0.84;
/** Prose has a few lines that are not, such as a table or a command. A run of them that is longer was pasted. */
const LONGEST_ASIDE = 500;
/** A paste has a few lines that read as prose. A shorter run of them, between pasted lines, is part of the paste. */
const SHORTEST_PROSE = 120;

/** It goes by the kinds of character, so it holds in any language. */
function isProse(line: string): boolean {
  if (STAMPED.test(line) || /^(?: {4}|\t)(?!\s*(?:[-*]|\d+\.) )/.test(line)) return false;
  return line.replace(WORDY, "").length <= line.length * (1 - LEAST_WORDY_SHARE) + 2 && /\p{L}/u.test(line);
}

/** A long message with all of its author's own prose, and the two ends of each log or listing that is pasted into it. */
export function withoutPastes(text: string, gap: (omitted: number) => string): string {
  const runs: { prose: boolean; text: string }[] = [];
  const add = (prose: boolean, line: string) => {
    const run = runs.at(-1);
    if (run && (run.prose === prose || !line.trim())) run.text += line;
    else runs.push({ prose, text: line });
  };
  for (const line of text.split(/(?<=\n)/)) add(isProse(line.trimEnd()), line);

  const rough = runs.splice(0);
  for (const [index, { prose, text: lines }] of rough.entries()) {
    const inside = index > 0 && index < rough.length - 1;
    // What a person types between two pastes is set off by a blank line, or is a sentence.
    const typed = lines.length >= SHORTEST_PROSE || /(?:\n\n|[.!?。！？]\s*)$/.test(lines);
    add(prose && (!inside || typed), lines);
  }
  return runs.map((run) => (run.prose ? run.text : headAndTail(run.text, LONGEST_ASIDE, gap))).join("");
}
