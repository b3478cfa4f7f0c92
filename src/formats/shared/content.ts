import { asArray, asObject, asString, isObject, type JsonObject, omit, stableStringify } from "../../base/json.ts";
import { flatMap } from "../../base/lists.ts";
import { oncePerValue } from "../../base/once-per-value.ts";
import type { Media, Part, PartEdit, ResultPart } from "../../core/transcript/message.ts";
import { withoutToolSecrets } from "./tool-secrets.ts";

// Anthropic and OpenAI hold content as a string or a list of typed blocks. This file reads and edits that shape.

export interface Dialect {
  /** The type of a text block in a user message. */
  textType: string;
  readMedia(block: JsonObject): Media | undefined;
}

export const CACHE_MARKS = ["cache_control", "prompt_cache_breakpoint"];

export function toBlocks(content: unknown, textType = "text"): unknown[] {
  return typeof content === "string" ? [{ type: textType, text: content }] : asArray(content);
}

function isText(block: unknown): block is JsonObject & { text: string } {
  return isObject(block) && typeof block.text === "string" && /^(input_|output_)?text$/.test(asString(block.type));
}

export const isThinkingBlock = (block: unknown): boolean =>
  /^(thinking|redacted_thinking|reasoning|reasoning_content)$/.test(asString(asObject(block).type));

export const textsIn = (content: unknown): string[] =>
  typeof content === "string" ? [content] : flatMap(asArray(content), (block) => (isText(block) ? [block.text] : []));

/** The cache marks of these blocks, as fields for the block that takes their place. */
export function findCacheMarks(blocks: unknown[]): JsonObject {
  const marks: JsonObject = {};
  for (const key of CACHE_MARKS) {
    const marked = blocks.find((block) => asObject(block)[key]);
    if (marked) marks[key] = asObject(marked)[key];
  }
  return marks;
}

export function withoutCacheMarks(block: JsonObject): JsonObject {
  const { content } = block;
  const inner = Array.isArray(content) && content.map((one) => (isObject(one) ? withoutCacheMarks(one) : one));
  return { ...omit(block, CACHE_MARKS), ...(inner && { content: inner }) };
}

/** A value that leantail has no model of, as text that does not change when a cache mark moves. */
export const opaqueText = oncePerValue((value) => stableStringify(withoutToolSecrets(value), CACHE_MARKS));

/** Media that is given as a URL, which may be a data URL, or as a file id. */
export function mediaAt(location: string, mediaType: string): Media {
  const header = /^data:([^;,]{1,100})[^,]{0,100};base64,/.exec(location);
  if (!header) return { text: location, mediaType, binary: false };
  return { text: location.slice(header[0].length), mediaType: header[1] ?? mediaType, binary: true };
}

export function readBlock(value: unknown, block: number, dialect: Dialect): Part[] {
  if (isText(value)) return value.text ? [{ kind: "text", text: value.text, block }] : [];
  const media = dialect.readMedia(asObject(value));
  return [media ? { kind: "media", ...media, block } : { kind: "other", text: opaqueText(value), block }];
}

export function readContent(content: unknown, dialect: Dialect): Part[] {
  return flatMap(toBlocks(content), (value, block) => readBlock(value, block, dialect));
}

/** One part for all the text of a result, then one for each of its other blocks. */
export function readResult(content: unknown, result: Omit<ResultPart, "kind" | "text">, dialect: Dialect): Part[] {
  const { id, isError, block, fixed, running } = result;
  if (isObject(content))
    return [{ kind: "result", id, isError, block, text: opaqueText(content), fixed: true, running }];
  const parts: Part[] = [{ kind: "result", id, isError, block, text: textsIn(content).join("\n"), fixed, running }];
  for (const [item, value] of asArray(content).entries()) {
    if (isText(value)) continue;
    for (const part of readBlock(value, block, dialect)) parts.push(part.kind === "media" ? { ...part, item } : part);
  }
  return parts;
}

/** A text block in place of a block of media. */
export function standIn(block: unknown, text: string, dialect: Dialect): JsonObject {
  return { type: dialect.textType, text, ...findCacheMarks([block]) };
}

/** Replaces the media that stands directly in a message. */
export function editContent(content: unknown, edits: PartEdit[], dialect: Dialect): unknown[] {
  return asArray(content).map((value, block) => {
    const text = edits.find(({ part }) => part.kind === "media" && part.block === block)?.replace;
    return text === undefined ? value : standIn(value, text, dialect);
  });
}

/** The text of a result after its edit. */
export function editedText(text: string, edit: Omit<PartEdit, "part"> | undefined): string {
  return [edit?.replace ?? text, edit?.append].filter(Boolean).join("\n");
}

/** Applies the edits of one result. Blocks that are neither text nor media stay where they are. */
export function editResult(content: unknown, edits: PartEdit[], dialect: Dialect): unknown {
  const edit = edits.find(({ part }) => part.kind === "result");
  if (!Array.isArray(content)) return editedText(asString(content), edit);

  const texts = content.filter(isText);
  const blocks = content.flatMap((value: unknown, item) => {
    if (isText(value) && edit?.replace !== undefined) {
      return value === texts[0] ? [{ ...value, ...findCacheMarks(texts), text: edit.replace }] : [];
    }
    const text = edits.find(({ part }) => part.kind === "media" && part.item === item)?.replace;
    return [text === undefined ? value : standIn(value, text, dialect)];
  });
  return edit?.append ? [...blocks, { type: dialect.textType, text: edit.append }] : blocks;
}

/** Every block inside these messages, those inside their results included. */
export function nestedBlocks(values: unknown[], blocks: JsonObject[] = []): JsonObject[] {
  for (const value of values) {
    const { content, output } = asObject(value);
    const inner = content ?? output;
    if (!Array.isArray(inner)) continue;
    for (const block of inner) if (isObject(block)) blocks.push(block);
    nestedBlocks(inner, blocks);
  }
  return blocks;
}
