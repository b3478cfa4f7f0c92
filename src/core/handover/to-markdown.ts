import { largest } from "../../base/lists.ts";
import { rewriteBetweenTags } from "../transcript/quote.ts";

/** A handle, with the words that lead up to it. */
const HANDLE = /(?:, whole in |: (?:id )?| )?\br_[0-9a-f]{12,32}\b/g;
const SPEAKERS_FRAME =
  /^(<user_message\b[^>\n]*>[\s\S]*?<\/user_message>|<assistant_text\b[^>\n]*>[\s\S]*?<\/assistant_text>)$/m;
const TOOL_FRAME = /<tool_text\b[^>\n]*>\n?([\s\S]*?)\n?<\/tool_text>/;
const CODE = /(^```[\w+-]*\n(?:(?![ \t]*```)[^\n]*\n)*?```$|`[^`\n]+`)/m;
/** At the start of a line, these would open a heading, a quotation, a speaker's name or code. */
const OPENS_BLOCK = /(?<=[\r\n])([ \t]*)(?=#{1,6} |>|\*\*|__|```|~~~)/g;
/** These would pair with the backticks that open a tool's text, and leave that text bare. */
const STRAY_TICKS = /(?<![`\\])`{1,2}(?!`)/g;

type Rewrite = (piece: string) => string;

/** Rewrites what the one group of a pattern catches, and the text between its matches. */
const mapPieces = (text: string, pattern: RegExp, between: Rewrite, caught: Rewrite = (piece) => piece) =>
  text
    .split(pattern)
    .map((piece, place) => (place % 2 ? caught(piece) : between(piece)))
    .join("");

/** Code that no run of backticks in the text can end. */
function asOutput(text: string): string {
  const longest = largest(text.match(/`+/g) ?? [], ({ length }) => length);
  const [ticks, space] = ["`".repeat(longest + 1), longest ? " " : ""];
  const fence = ticks.padEnd(3, "`");
  return /[\r\n]/.test(text)
    ? `output\n${fence}\n${text}\n${fence}\n`
    : `output ${ticks}${space}${text}${space}${ticks}`;
}

const escapeTags: Rewrite = (text) => text.replace(/<(?=[a-z/!?])/gi, "\\<");
const asProse: Rewrite = (text) =>
  mapPieces(text, CODE, (piece) =>
    escapeTags(piece)
      .replace(STRAY_TICKS, (ticks) => ticks.replaceAll("`", "\\`"))
      .replace(OPENS_BLOCK, "$1\\")
      .replaceAll("\n[", "\n- [")
      .replace(/\]\n(?!- \[)/g, "]\n\n"),
  );

function writeFrame(framed: string): string {
  const [, tag, attributes = "", body = ""] = /^<(\w+)([^>]*)>\n?([\s\S]*?)\n?<\/\w+>$/.exec(framed) ?? [];
  if (tag === "assistant_text") return `\n**Assistant:**${mapPieces(`\n${body}`, TOOL_FRAME, asProse, asOutput)}\n`;
  const sender = /from="([^"]*)"/.exec(attributes)?.[1];
  return `\n**User${sender ? ` (${sender})` : ""}:**\n${mapPieces(body.trim(), CODE, escapeTags).replace(/^/gm, "> ")}\n`;
}

/** A framed text as Markdown, in which no speaker's text can pass for another's. It has no handles, which nothing there could fetch. */
export function toMarkdown(framed: string): string {
  const bare = rewriteBetweenTags(framed, (text) => text.replace(HANDLE, ""));
  // Steps that follow one another need their speaker named once.
  const joined = bare.replace(/\n?<\/assistant_text>\n<assistant_text>\n?/g, "\n");
  const ownLines: Rewrite = (text) =>
    mapPieces(text, TOOL_FRAME, (piece) => mapPieces(piece, CODE, escapeTags), asOutput);
  return mapPieces(joined, SPEAKERS_FRAME, ownLines, writeFrame)
    .replace(/\n{3,}/g, "\n\n")
    .trimEnd();
}
