import { stableStringify } from "../../base/json.ts";
import { lastOfEach } from "../../base/lists.ts";
import { oneLine } from "../../base/text.ts";
import { labelCall, readActivity } from "../transcript/activity.ts";
import { framedTextIn } from "../transcript/framed-text.ts";
import {
  findInstructionFile,
  instructionReads,
  isSkillFile,
  namesInstructionFile,
} from "../transcript/instruction-files.ts";
import { remember } from "../transcript/notes.ts";
import { sameFile } from "../transcript/paths.ts";
import { pointerTo } from "../transcript/pointer.ts";
import { frame, quote } from "../transcript/quote.ts";
import { isRequest, saidBy } from "../transcript/speaker.ts";
import { charactersFor } from "../transcript/tokens.ts";
import { type Original, originalsIn } from "../transcript/transcript.ts";
import { fileLines, listFileEvents } from "../working-set/file-events.ts";
import { GAP } from "../working-set/passages.ts";
import { type Claim, grant } from "./claims.ts";
import { excerpt, type SummarySource, scoreRecency } from "./source.ts";
import type { Written } from "./trace-quotes.ts";

const LENGTHS = [300, 2000, 6000, 24_000];
/** A text that cannot be whole may take this share of the budget, which leaves room to name the others. */
const LARGEST_SHARE = 0.75;
/** A skill serves the task for which it was loaded. After this many further requests, a long one is only named. */
const SKILL_REQUESTS = 8;
const SHORT_SKILL = 2000;
/**
 * The ranks of an instruction's shortest wording and of its fuller ones. Any file can have a name such as AGENTS.md, so
 * no file that was read gets room until the rules from the agent's setup have theirs.
 */
const RANKS = {
  rules: [90, 70],
  setup: [80, 50],
  readRules: [65, 40],
  readSkill: [60, 30],
  oldSkill: [20, 10],
} as const;

const ownText = (original: Original) => (saidBy("context", original) || original.part.text).trim();
const quotedText = remember(
  (original: Original) => quote(ownText(original)),
  (original) => [ownText(original)],
);

/** Instructions that the user did not type: the project's rules, skills however they were loaded, and results that the settings keep. */
export function instructions(source: SummarySource, budget: number): Written[] {
  const { transcript, messages } = source;
  const reads = new Set(instructionReads(transcript));
  const standing = originalsIn(transcript.messages).filter(
    (original) => reads.has(original) || isInstruction(original, source),
  );
  // A newer text from the same place replaces an older one.
  const origin = (one: Original) =>
    one.call
      ? `${one.call.part.tool} ${stableStringify(one.call.part.input)}`
      : ownText(one).split(/\n\n|<cwd>|<shell>/, 1)[0];
  const oldBefore = transcript.messages.filter(isRequest).at(-SKILL_REQUESTS - 1)?.index ?? 0;
  const claims = lastOfEach(lastOfEach(standing, origin), ({ hash }) => hash)
    .filter((original) => original.message.index < messages.length && !isReworkedSkill(original, source))
    .map((original): Claim => {
      const { call, message } = original;
      const file = reads.has(original) && call ? findInstructionFile(call) : undefined;
      const { text, asOf } = file ? readAsItStands(original, file, source) : { text: quotedText(original), asOf: "" };
      const sort = standingOf(original, file, oldBefore);
      const [least, fuller] = RANKS[sort];
      const label = call && source.shortenPaths(labelCall(call));
      const wording = (length: number) => {
        const framed = frame(call ? "tool_text" : "host_text", excerpt(source, original, text, length), {
          n: message.number,
        });
        return label ? `${label}${asOf}: ${framed}` : framed;
      };
      const fitting = charactersFor(text, budget * LARGEST_SHARE);
      const lengths = [...LENGTHS, Math.max(fitting, LENGTHS[0] ?? 0)].sort((a, b) => a - b);
      const name = file ? nameFile(source.shortenPaths(file)) : (label ?? frame("host_text", oneLine(text, 160)));
      const named = `${name}, message ${message.number}: ${pointerTo(original, source)}`;
      const isOld = sort === "oldSkill";
      const shown = isOld ? (text.length > SHORT_SKILL ? [] : [SHORT_SKILL]) : lengths;
      const texts = [...(file || isOld ? [named] : []), ...new Set(shown.map(wording))];
      const recency = scoreRecency(message, source);
      return {
        texts,
        from: [original],
        rank: texts.map((_, level) => (level ? fuller - level : least) + recency),
        relevance: source.relevance(text),
      };
    });
  return grant(claims, budget);
}

/** A skill's folder is its name. */
const skillAt = (path: string) => (isSkillFile(path) ? path.split(/[/\\]/).at(-2) : undefined);

function nameFile(path: string): string {
  const skill = skillAt(path);
  return `Read ${skill ? "the skill " : ""}${oneLine(quote(skill || path), 200)}`;
}

const isLoadedSkill = (original: Original) =>
  original.call
    ? original.call.kind === "skill"
    : Boolean(original.message.conventions.match("skill", ownText(original)));

/** Whether the agent has changed the file of a skill since that was loaded. The call or the text's start names the skill. */
function isReworkedSkill(original: Original, { transcript }: SummarySource): boolean {
  if (!isLoadedSkill(original)) return false;
  const words = (original.call?.part.text ?? ownText(original).slice(0, 300).split("\n\n", 1)[0] ?? "").split(
    /[^\w.-]+/,
  );
  return transcript.calls.some(
    (call) =>
      call.message.index > original.message.index &&
      readActivity(call).changed.some((path) => words.includes(skillAt(path) ?? "/")) &&
      listFileEvents(call).length > 0,
  );
}

function standingOf(original: Original, file: string | undefined, oldBefore: number): keyof typeof RANKS {
  const { call, message } = original;
  const text = call ? "" : ownText(original);
  const isSkill = file ? isSkillFile(file) : isLoadedSkill(original);
  if (isSkill && message.index < oldBefore) return "oldSkill";
  if (file) return isSkill ? "readSkill" : "readRules";
  return !isSkill && namesInstructionFile(text) ? "rules" : "setup";
}

/** A file's text with the agent's later edits, so that a rule which it has since deleted is not shown. */
function readAsItStands(read: Original, file: string, { transcript }: SummarySource): { text: string; asOf: string } {
  const edits = transcript.calls
    .filter(
      (call) =>
        call.message.index > read.message.index && readActivity(call).changed.some((path) => sameFile(path, file)),
    )
    .flatMap(listFileEvents)
    .filter(({ kind, path }) => kind === "edit" && sameFile(path, file));
  let text = fileLines(read).join("\n");
  for (const { replaced, lines } of edits) {
    const old = replaced.join("\n");
    const gone = replaced.filter((line) => line.trim() && !lines.includes(line));
    // The edit may reach beyond the part that was read.
    if (old.trim() && text.includes(old)) text = text.replace(old, () => lines.join("\n"));
    else
      text = text
        .split("\n")
        .map((line) => (gone.includes(line) ? GAP : line))
        .join("\n");
  }
  return { text: quote(text.trim()), asOf: edits.length ? ", with later edits" : ", as it was then" };
}

function isInstruction(original: Original, { policyFor }: SummarySource): boolean {
  const { part, call, tokens } = original;
  if (part.kind !== "result" || !call) return Boolean(saidBy("context", original)) && !isModeReminder(original);
  const policy = policyFor(call);
  if (policy.evict) return false;
  const { kind } = call;
  // Plans, to-do lists and answers appear elsewhere in the summary. A short skill result only says that the skill
  // loaded.
  return !part.fixed && (!kind || (kind === "skill" && tokens >= policy.min_tokens));
}

/** Whether a text only announces a mode. The mode may have ended since, so `modeClaims` reports it instead. */
function isModeReminder(original: Original): boolean {
  const { mode } = framedTextIn(original);
  return mode !== undefined && ownText(original).length < mode.length + 60;
}
