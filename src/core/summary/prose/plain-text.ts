import { headAndTail, plural } from "../../../base/text.ts";
import { remember } from "../../transcript/notes.ts";
import { quote } from "../../transcript/quote.ts";
import type { Original } from "../../transcript/transcript.ts";

/** Only this much of one text is read, since a summary never keeps more of it. */
export const MOST_CHARACTERS = 40_000;
const LONG_CODE = 400;
const FENCED = /^[ \t]{0,12}(`{3,9}|~{3,9})[^\n`]{0,40}\n([\s\S]*?)(?:^[ \t]{0,12}\1[ \t]*$|$(?![\s\S]))/gm;
const INLINE = /`([^`\n]{1,300})`|\[([^[\]\n]{1,200})\]\(([^()\s]{1,400})\)|\*\*(?=\S)([^\n]{1,400}?)\*\*/g;
const RULE = /^[-=*_|:\s]{3,}$/;

/** Markdown as plain lines, safe to print in a view: without its markup, and with only the start of long code. */
export function plainText(markdown: string): string {
  const source = quote(headAndTail(markdown, MOST_CHARACTERS, () => "[…]").replaceAll("\r\n", "\n"));
  const pieces: string[] = [];
  let end = 0;
  for (const { 0: block, 2: code = "", index } of source.matchAll(FENCED)) {
    pieces.push(plainProse(source.slice(end, index)), shortCode(code));
    end = index + block.length;
  }
  // Quote again: removing markup from the middle of a frame's tag may have turned it into a real tag.
  return quote([...pieces, plainProse(source.slice(end))].filter(Boolean).join("\n"));
}

/** `plainText` for an original. The result is cached, because every later cut needs it again. */
export const plainOriginal = remember(({ part }: Original) => plainText(part.text));

function plainProse(text: string): string {
  return text
    .split("\n")
    .map((line) => line.replace(/\s+/g, " ").trim())
    .filter((line) => line && !RULE.test(line))
    .map((line) =>
      withoutInline(line)
        .replace(/^#{1,6} (.*?)[:：]?$/, "$1:")
        .replace(/^\| ?(.*?) ?\|$/, "$1"),
    )
    .join("\n");
}

function withoutInline(line: string): string {
  return line.replace(INLINE, (whole, code?: string, label?: string, target?: string, bold?: string) => {
    // Code with spaces keeps its backticks, as nothing else would show where it ends.
    if (code) return code.includes(" ") ? whole : code;
    if (bold) return withoutInline(bold);
    const name = withoutInline(label ?? "");
    const last = target?.slice(target.lastIndexOf("/") + 1) ?? "";
    if (/^https?:/.test(target ?? "")) return name === target ? name : `${name} (${target})`;
    return last.includes(name) ? last : name.includes(last.split(/[:#]/)[0] ?? "") ? name : `${name} (${last})`;
  });
}

function shortCode(code: string): string {
  const lines = code
    .split("\n")
    .map((line) => line.trimEnd().replace(/(?<=\S) {2,}/g, " "))
    .filter(Boolean);
  const whole = lines.join("\n");
  if (whole.length <= LONG_CODE) return lines.length > 1 ? `\`\`\`\n${whole}\n\`\`\`` : whole && `\`${whole}\``;
  const start = lines.slice(0, 2).filter((line) => line.length < LONG_CODE / 3);
  return `[${plural(lines.length, "line")} of code${start.length ? `: ${start.map((line) => line.trim()).join(" ")} …` : ""}]`;
}
