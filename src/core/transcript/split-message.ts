import type { Conventions } from "./conventions.ts";
import type { Message } from "./message.ts";
import { type SplitText, type Stretch, splitText } from "./split-text.ts";

/** A stock sentence may stand before the frame of the user's words. */
const LEAD_IN_LENGTH = 400;
/** Among a tool's results, a longer text is taken for more of them. */
const LONGEST_UNSURE = 2000;

/**
 * Splits each text of a user's message by speaker. `reply` is the assistant's last before it. Where that wrote its
 * calls as text, their results come back in this message, each under a heading.
 */
export function splitMessage({ parts }: Message, reply: Message | undefined, conventions: Conventions): SplitText[] {
  let open: { tool?: string; awaitsOutput: boolean } | undefined;
  return parts.map(({ kind, text }): SplitText => {
    if (kind !== "text") return { stretches: [] };
    const heading = !open?.awaitsOutput && reply && conventions.readResultHeading(text.trimStart(), reply);
    if (heading || open?.awaitsOutput) {
      const output = heading ? text.trimStart().slice(heading.length).trim() : text;
      const tool = heading ? heading.tool : open?.tool;
      open = { tool, awaitsOutput: Boolean(heading) && !output };
      if (!output) return { stretches: [{ speaker: "aside", text }] };
      return { stretches: splitHandBack(output, tool, conventions) ?? [{ speaker: "tool", text: output, name: tool }] };
    }
    const split = splitText(text, conventions, !reply);
    if (!open) return split;
    // Nothing marks where a result in several parts ends.
    const doubted = (one: Stretch): Stretch =>
      one.speaker === "aside" || one.speaker === "agent"
        ? one
        : { ...one, speaker: one.text.length > LONGEST_UNSURE ? "tool" : "unsure" };
    return { stretches: split.stretches.map(doubted) };
  });
}

/** Some tools end the agent's turn, and their result is what the user says next. Undefined for any other result. */
export function splitHandBack(text: string, tool: string | undefined, conventions: Conventions): Stretch[] | undefined {
  if (!tool || conventions.toolKind(tool) !== "handBack") return undefined;
  const [opening = "", name = ""] = /<(\w+)>/.exec(text.slice(0, LEAD_IN_LENGTH)) ?? [];
  const index = text.indexOf(opening);
  const end = text.indexOf(`</${name}>`, index);
  if (end < 0 || !conventions.match("userTag", name)) return undefined;
  // What follows is the host's, or the files and pages that the user mentioned.
  const rest = text.slice(end + opening.length + 1).trim();
  const after = splitText(rest, conventions).stretches.map(
    (one): Stretch => (one.speaker === "aside" ? one : { speaker: "tool", text: one.text, name: tool }),
  );
  return [{ speaker: "user", text: text.slice(index + opening.length, end).trim() }, ...after];
}
