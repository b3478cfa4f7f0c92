import { labelOf } from "../transcript/activity.ts";
import { frame, quote } from "../transcript/quote.ts";
import { speakerOf } from "../transcript/speaker.ts";
import { instructionKind } from "../transcript/tool-kinds.ts";
import { type Original, originalsOf } from "../transcript/transcript.ts";
import { stableStringify } from "../util/json.ts";
import { lastOfEach } from "../util/lists.ts";
import { type Claim, grant } from "./claims.ts";
import { excerpt, recencyOf, type Source } from "./source.ts";

const LENGTHS = [300, 2000, 6000, 24_000];

/** Instructions that the user did not type: the project's rules, skills, and results that the settings keep. */
export function instructions(source: Source, budget: number): string[] {
  const standing = originalsOf(source.transcript.messages).filter((original) => isInstruction(original, source));
  // A newer text from the same place replaces an older one.
  const origin = ({ call, part }: Original) =>
    call
      ? `${call.part.tool} ${stableStringify(call.part.input)}`
      : part.text.trimStart().split(/\n\n|<cwd>|<shell>/, 1)[0];
  const claims = lastOfEach(standing, origin)
    .filter(({ message }) => message.index < source.messages.length)
    .map((original): Claim => {
      const { part, call, message } = original;
      const text = quote(part.text.trim());
      const wording = (length: number) => {
        const framed = frame(call ? "tool_text" : "host_text", excerpt(source, original, text, length), {
          n: message.number,
        });
        return call ? `${labelOf(call)}: ${framed}` : framed;
      };
      return {
        texts: LENGTHS.map(wording),
        rank: (message.turn === 0 ? 1 : 0) + recencyOf(message, source),
        relevance: source.relevance(text),
      };
    });
  return grant(claims, budget).lines;
}

function isInstruction(original: Original, { policyOf }: Source): boolean {
  const { part, call, tokens } = original;
  if (part.kind !== "result" || !call) return speakerOf(original) === "context";
  const { tool } = call.part;
  const kind = instructionKind(tool);
  const policy = policyOf(tool);
  // Plans, to-do lists and answers have their place in the open state. A short skill result only says that it loaded.
  return !policy.evict && !part.fixed && (!kind || (kind === "skill" && tokens >= policy.min_tokens));
}
