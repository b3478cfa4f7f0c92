import { headAndTail } from "../../../base/text.ts";

const LOGGED = /^\W{0,3}(?:\d{2,4}[-:/]\d\d|(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL)\b|at \S+ \()/;
const LIST_ITEM = /^(?:[-*•]|\d{1,3}[.)、]|#{1,6}) ?[\p{L}`*[]/u;
const SENTENCE = /(?:\p{L}{2} \S{1,60} \S{1,60}[.!?:]|[。！？；：])$/u;
const WORDY = /[\p{L}\p{M} ,.;!?'’"“”*。，、；：！？「」（）-]/gu;
const LEAST_WORDY_SHARE = 0.84;
/**
 * Non-prose up to this many characters, such as a table or a command, is kept whole. A longer run counts as a paste.
 */
const LONGEST_ASIDE = 500;
/** Some pasted lines look like prose. Between pasted lines, prose shorter than this counts as part of the paste. */
const SHORTEST_PROSE = 120;

/**
 * Whether a line looks like prose. It goes by punctuation and kinds of character, so it works in any language. It errs
 * towards prose, since keeping a paste does less harm than losing an instruction.
 */
function isProse(whole: string): boolean {
  const line = whole.trim().replace(/`[^`]{1,200}`/g, "code");
  if (LOGGED.test(line) || /[;{}]$/.test(line) || !/\p{L}/u.test(line)) return false;
  if (LIST_ITEM.test(line) || SENTENCE.test(line.slice(-150))) return true;
  return line.replace(WORDY, "").length <= line.length * (1 - LEAST_WORDY_SHARE) + 2;
}

/** A long message with all of its author's own prose, and the two ends of each log or listing that is pasted into it. */
export function withoutPastes(text: string, gap: (omitted: number) => string): string {
  const runs: { prose: boolean; text: string }[] = [];
  const add = (prose: boolean, line: string) => {
    const run = runs.at(-1);
    if (run && (run.prose === prose || !line.trim())) run.text += line;
    else runs.push({ prose, text: line });
  };
  for (const line of text.split(/(?<=\n)/)) add(isProse(line), line);

  const rough = runs.splice(0);
  for (const [index, { prose, text: lines }] of rough.entries()) {
    const inside = index > 0 && index < rough.length - 1;
    // What a person types between two pastes is set off by a blank line, or is a sentence.
    const typed = lines.length >= SHORTEST_PROSE || /(?:\n\n|[.!?。！？]\s*)$/.test(lines);
    add(prose && (!inside || typed), lines);
  }
  return runs.map((run) => (run.prose ? run.text : headAndTail(run.text, LONGEST_ASIDE, gap))).join("");
}
