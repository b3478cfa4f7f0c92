import { stableStringify } from "../../base/json.ts";
import { lastOfEach } from "../../base/lists.ts";
import { labelCall, readActivity } from "../transcript/activity.ts";
import { framedTextIn } from "../transcript/framed-text.ts";
import { instructionReads } from "../transcript/instruction-files.ts";
import { remember } from "../transcript/notes.ts";
import { frame, quote } from "../transcript/quote.ts";
import { saidBy } from "../transcript/speaker.ts";
import { type Original, originalsIn, type ToolCall } from "../transcript/transcript.ts";
import { fileLines } from "../working-set/file-events.ts";
import { type Claim, grant } from "./claims.ts";
import { excerpt, type SummarySource, scoreRecency } from "./source.ts";

const LENGTHS = [300, 2000, 6000, 24_000];

const ownText = (original: Original) => (saidBy("context", original) || original.part.text).trim();
const quotedText = remember(
  (original: Original) => quote(ownText(original)),
  (original) => [ownText(original)],
);
const quotedFile = remember(
  ({ part }: Original, call: ToolCall) => quote(fileLines(part.text, readActivity(call).command).join("\n").trim()),
  (_, call) => [call.notes],
);

/** Instructions that the user did not type: the project's rules, skills however they were loaded, and results that the settings keep. */
export function instructions(source: SummarySource, budget: number): string[] {
  const reads = new Set(instructionReads(source.transcript));
  const standing = originalsIn(source.transcript.messages).filter(
    (original) => reads.has(original) || isInstruction(original, source),
  );
  // A newer text from the same place replaces an older one.
  const origin = (one: Original) =>
    one.call
      ? `${one.call.part.tool} ${stableStringify(one.call.part.input)}`
      : ownText(one).split(/\n\n|<cwd>|<shell>/, 1)[0];
  const claims = lastOfEach(lastOfEach(standing, origin), ({ hash }) => hash)
    .filter(({ message }) => message.index < source.messages.length)
    .map((original): Claim => {
      const { call, message } = original;
      const text = reads.has(original) && call ? quotedFile(original, call) : quotedText(original);
      const wording = (length: number) => {
        const framed = frame(call ? "tool_text" : "host_text", excerpt(source, original, text, length), {
          n: message.number,
        });
        return call ? `${labelCall(call)}${reads.has(original) ? ", as it was then" : ""}: ${framed}` : framed;
      };
      return {
        texts: LENGTHS.map(wording),
        // Any file can have a name such as AGENTS.md, so files that were read rank below what the agent's setup
        // supplied.
        rank: (message.turn === 0 ? 1 : 0) + (reads.has(original) ? 0 : 2) + scoreRecency(message, source),
        relevance: source.relevance(text),
      };
    });
  return grant(claims, budget);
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
