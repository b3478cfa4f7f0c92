import { asObject, asObjects, asString, isObject, type JsonObject, omit, stableStringify } from "../../base/json.ts";
import type { Part, PartEdit, Role } from "../../core/transcript/message.ts";
import { droppedKeys, readCall } from "../shared/calls.ts";
import { readMedia } from "./media.ts";

// A block is an object with one key, which names its kind.

export const blocksOf = (item: unknown): JsonObject[] => asObjects(asObject(item).content);

export function roleOf(item: unknown): Role {
  const { role } = asObject(item);
  return role === "assistant" || role === "system" ? role : "user";
}

export const isReasoning = ({ reasoningContent }: JsonObject): boolean => Boolean(reasoningContent);

/** Undefined for a block that is not prose. */
export function wordsIn({ text, guardContent, citationsContent }: JsonObject): string | undefined {
  if (citationsContent) return blocksOf(citationsContent).map(wordsIn).join("");
  const words = text ?? asObject(asObject(guardContent).text).text;
  return typeof words === "string" ? words : undefined;
}

const resultTextIn = (block: JsonObject) => (block.json === undefined ? wordsIn(block) : stableStringify(block.json));

function readOther(value: JsonObject, block: number, place: { item?: number; fixed?: boolean }): Part {
  const media = readMedia(value);
  if (!media) return { kind: "other", text: stableStringify(value), block };
  return { kind: "media", ...media, block, item: place.item, fixed: place.fixed || media.fixed };
}

/** One part for all the text and JSON of a result, then one for each of its other blocks. */
function readResult(result: JsonObject, block: number, fixed: boolean): Part[] {
  const content = blocksOf(result);
  const texts = content.map(resultTextIn);
  const text = texts.filter((one) => one !== undefined).join("\n");
  return [
    { kind: "result", id: asString(result.toolUseId), isError: result.status === "error", block, text, fixed },
    ...content.flatMap((value, item) => (texts[item] === undefined ? readOther(value, block, { item, fixed }) : [])),
  ];
}

/** A result or an image in a reply is the provider's own, and a placeholder would stand among the model's words. */
export function readBlock(value: JsonObject, block: number, isReply: boolean): Part[] {
  const { toolUse, toolResult, cachePoint } = value;
  if (cachePoint || isReasoning(value)) return [];
  if (isObject(toolResult)) return readResult(toolResult, block, isReply);
  if (isObject(toolUse)) {
    const site = { id: asString(toolUse.toolUseId), tool: asString(toolUse.name), block };
    return readCall(asObject(toolUse.input), { ...site, fixed: isServerCall(toolUse) });
  }
  const text = wordsIn(value);
  if (text === undefined) return [readOther(value, block, { fixed: isReply })];
  return text ? [{ kind: "text", text, block }] : [];
}

export const isServerCall = ({ type }: JsonObject): boolean => type === "server_tool_use";

function editResult(result: JsonObject, edits: PartEdit[]): JsonObject {
  const edit = edits.find(({ part }) => part.kind === "result");
  const content = blocksOf(result);
  const first = content.findIndex((value) => resultTextIn(value) !== undefined);
  const edited = content.flatMap((value, item) => {
    if (edit?.replace !== undefined && resultTextIn(value) !== undefined)
      return item === first ? { text: edit.replace } : [];
    const text = edits.find(({ part }) => part.kind === "media" && part.item === item)?.replace;
    return text === undefined ? value : { text };
  });
  return { ...result, content: edit?.append ? [...edited, { text: edit.append }] : edited };
}

export function editBlock(value: JsonObject, block: number, edits: PartEdit[]): JsonObject {
  const own = edits.filter(({ part }) => part.block === block);
  const { toolUse, toolResult } = value;
  if (!own[0]) return value;
  if (isObject(toolResult)) return { ...value, toolResult: editResult(toolResult, own) };
  if (!isObject(toolUse)) return { text: own[0].replace };
  return { ...value, toolUse: { ...toolUse, input: omit(asObject(toolUse.input), droppedKeys(own, block)) } };
}
