import { labelOfPart, textOfPart } from "../../core/transcript/describe-part.ts";
import { toHandle } from "../../core/transcript/hash.ts";
import type { Transcript } from "../../core/transcript/transcript.ts";

/** Puts text in a code fence that is longer than any run of backticks in it, so that it is never read as Markdown. */
function fenced(text: string): string {
  let longest = 2;
  for (const [run] of text.matchAll(/`{3,}/g)) longest = Math.max(longest, run.length);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}\n\n`;
}

const inline = (text: string) => text.replace(/\s/g, " ").replace(/[\\`*_[\]<>&!#|~]/g, "\\$&");

/**
 * Writes a transcript as Markdown. Set `handles` to false for a view: its placeholders and summary are not stored
 * originals, so their handles would fetch nothing.
 */
export function* writeMarkdown(options: {
  title: string;
  transcript: Transcript;
  handles: boolean;
}): Generator<string> {
  const { title, transcript, handles } = options;
  yield `# ${inline(title)}\n\n`;
  for (const text of transcript.conversation.system) yield `## System prompt\n\n${fenced(text)}`;
  for (const { number, role, source, originals } of transcript.messages) {
    yield `## ${number}. ${role}\n\n`;
    if (source.thinking?.text) yield `**Thinking**\n\n${fenced(source.thinking.text)}`;
    for (const original of originals) {
      const handle = handles ? ` \`${toHandle(original.hash)}\`` : "";
      const label = original.part.kind === "text" ? "" : `**${inline(labelOfPart(original))}**${handle}\n\n`;
      yield label + fenced(textOfPart(original));
    }
  }
}
