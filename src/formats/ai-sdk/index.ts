import {
  asArray,
  asNumber,
  asObject,
  asObjects,
  asString,
  type JsonObject,
  omit,
  stableStringify,
} from "../../base/json.ts";
import { flatMap } from "../../base/lists.ts";
import type {
  Conversation,
  KeptMessage,
  Media,
  Message,
  Part,
  Rewrite,
  WireConversation,
} from "../../core/transcript/message.ts";
import type { Codec } from "../codec.ts";
import { readTier } from "../shared/anthropic-tier.ts";
import { cacheAskedBy, describeMarks, lastsAnHour, readHourWrites } from "../shared/cache-marks.ts";
import { droppedKeys, readCall } from "../shared/calls.ts";
import {
  type Dialect,
  editResult,
  isThinkingBlock,
  mediaAt,
  nestedBlocks,
  opaqueText,
  readBlock,
  readResult,
  standIn,
  toBlocks,
} from "../shared/content.ts";
import { STORED_FIELDS } from "../shared/fields.ts";
import {
  IMAGE_COST,
  lostOpeningThinking,
  replacedItems,
  spliceHistory,
  splitSystem,
  summaryMessages,
} from "../shared/history.ts";
import { readMedia as readOpenaiMedia } from "../shared/openai.ts";
import { IMAGES } from "../shared/recall-media.ts";
import { type TakeMark, withReminderBlocks } from "../shared/reminders.ts";
import { claudeHostOf, readProviderOptions } from "./claude-host.ts";
import { marker } from "./marks.ts";
import { type ShapeOf, shapesOf, type ToolShape } from "./provider-tools.ts";

// The call options of an AI SDK language model, with `model` and `provider` added and binary files as base64.

const dialect: Dialect = {
  textType: "text",
  readMedia(block): Media | undefined {
    if (!/^(file|(file|image)-(data|url|file-id)|file-id)$/.test(asString(block.type))) return undefined;
    const mediaType = asString(block.mediaType) || "file";
    const fixed = asObject(readProviderOptions(block, "anthropic").citations).enabled === true;
    // AI SDK 7 wraps a file's content in an object that says its kind.
    const isWrapped = typeof asObject(block.data).type === "string";
    const { data, url, text, reference = block.fileId } = isWrapped ? asObject(block.data) : block;
    if (typeof data === "string") return { text: data, mediaType, binary: true, fixed };
    if (typeof text === "string") return { text, mediaType, binary: false, plain: true, fixed };
    const location = reference ? stableStringify(reference) : String(data ?? url);
    return { ...mediaAt(location, mediaType), fixed };
  },
};

function readOutput(given: JsonObject, block: number, fixed: boolean, shape: ToolShape): Part[] {
  const { type, value, reason } = asObject(given.output);
  const result = {
    id: asString(given.toolCallId),
    isError: asString(type).startsWith("error"),
    block,
    fixed: fixed || type === "execution-denied" || !shape.editResult,
  };
  if (shape.isComputer) {
    const { imageUrl: image_url, fileId: file_id } = asObject(asObject(value).output);
    const shot = { type: "computer_screenshot", image_url, file_id };
    return readResult([shot], { ...result, fixed: true }, { ...dialect, readMedia: readOpenaiMedia });
  }
  const content = asString(type).endsWith("json") ? JSON.stringify(value) : (value ?? reason ?? "");
  return readResult(content, result, dialect);
}

function readMessage(item: unknown, position: number, stores: boolean, shapeOf: ShapeOf): Message {
  const { role, content } = asObject(item);
  const blocks = asObjects(toBlocks(content));
  const parts = flatMap(blocks, (given, block): Part[] => {
    if (isThinkingBlock(given)) return [];
    if (given.type === "tool-result") return readOutput(given, block, role !== "tool", shapeOf(given));
    if (given.type !== "tool-call")
      return readBlock(omit(given, given.type === "file" ? [] : ["providerOptions"]), block, dialect);
    // OpenAI is sent only the id of a call that it has stored.
    const isStored = stores && Boolean(readProviderOptions(given, "openai").itemId);
    const fixed = given.providerExecuted === true || isStored || !shapeOf(given).withoutArguments;
    return readCall(typeof given.input === "string" ? { input: given.input } : asObject(given.input), {
      id: asString(given.toolCallId),
      tool: asString(given.toolName),
      block,
      fixed,
    });
  });
  const thoughts = blocks.filter(isThinkingBlock);
  return {
    role: role === "assistant" || role === "system" || role === "tool" ? role : "user",
    position,
    items: [item],
    parts,
    thinking: thoughts[0] && {
      text: thoughts.map(({ text }) => asString(text)).join(""),
      signature: opaqueText(thoughts[0].providerOptions),
    },
    toolState: blocks.some(({ type, toolName }) => type === "tool-result" && /tool_?search/i.test(asString(toolName))),
  };
}

function read(request: JsonObject): WireConversation {
  const [openai, host] = [readProviderOptions(request, "openai"), claudeHostOf(request)];
  const prompt = asArray(request.prompt);
  const held = openai.previousResponseId || openai.conversation ? "the provider holds this history" : undefined;
  const shapeOf = shapesOf(request.tools);
  const { system, messages } = splitSystem(
    prompt.map((item, position) => readMessage(item, position, openai.store !== false, shapeOf)),
  );
  const lastMark = (holders: unknown[]) => holders.map(host.readMark).findLast(Boolean);
  const inHistory = lastMark([request, ...prompt.slice(prompt.length - messages.length), ...nestedBlocks(prompt)]);
  const mark = inHistory ?? lastMark([...asArray(request.tools), ...prompt]);
  return {
    system,
    messages,
    model: asString(request.model),
    tools: asArray(request.tools).map(opaqueText).join("\n"),
    toolNames: asObjects(request.tools).map(({ name }) => asString(name)),
    maxOutputTokens: asNumber(request.maxOutputTokens),
    imageCost: IMAGE_COST,
    // Which other files a result may hold depends on the provider, which is not known here.
    recallMedia: IMAGES,
    cache: cacheAskedBy(mark),
    marks: describeMarks(inHistory, mark, "none seen"),
    manualThinking: host.hasManualThinking(request),
    noEviction: held,
    noCompaction: held,
  };
}

function writeMessage({ message, edits, dropThinking }: KeptMessage, shapeOf: ShapeOf): unknown[] {
  if (!edits.length && !dropThinking) return message.items;
  const item = asObject(message.items[0]);
  // A screenshot's result has no room for its placeholder.
  const notes: JsonObject[] = [];
  const content = asObjects(item.content).flatMap((given, block) => {
    const own = edits.filter(({ part }) => part.block === block);
    if (!own[0]) return dropThinking && isThinkingBlock(given) ? [] : [given];
    const [shape, output] = [shapeOf(given), asObject(given.output)];
    if (given.type === "tool-call")
      return [{ ...given, input: shape.withoutArguments?.(given.input, droppedKeys(own, block)) ?? given.input }];
    if (given.type !== "tool-result")
      return [{ ...standIn(given, own[0].replace ?? "", dialect), providerOptions: given.providerOptions }];
    if (output.type === "content")
      return [{ ...given, output: { ...output, value: editResult(output.value, own, dialect) } }];
    if (shape.isComputer) notes.push({ type: "text", text: own[0].replace });
    return [{ ...given, output: shape.editResult?.(output, own[0]) ?? output }];
  });
  return [
    ...(content.length ? [{ ...item, content }] : []),
    ...(notes.length ? [{ role: "user", content: notes }] : []),
  ];
}

function write(request: JsonObject, conversation: Conversation, rewrite: Rewrite): JsonObject {
  const { readMark, withMark, withoutMark, withThinkingOff } = claudeHostOf(request);
  const takeMark: TakeMark = (block) => [withoutMark(block), readMark(block) ? withMark({}, readMark(block)) : {}];
  const marksOf = (items: unknown[]) => [...items, ...nestedBlocks(items)].map(readMark).filter(Boolean);
  const [taken] = marksOf(replacedItems(conversation, rewrite));
  // A mark for an hour may not follow a shorter one.
  const mark = taken && (marksOf(flatMap(rewrite.kept, ({ message }) => message.items)).find(lastsAnHour) ?? taken);
  const summary = summaryMessages(conversation, rewrite, "text", withoutMark).map((message) =>
    mark ? withMark(message, mark) : message,
  );
  const shapeOf = shapesOf(request.tools);
  const kept = rewrite.kept.flatMap((one) =>
    writeMessage(one, shapeOf).map((item) => withReminderBlocks(item, one.reminders, { takeMark })),
  );
  const prompt = spliceHistory(request.prompt, conversation, [...summary, ...kept]);
  return { ...(lostOpeningThinking(conversation, rewrite) ? withThinkingOff(request) : request), prompt };
}

export const aiSdk: Codec = {
  historyKey: "prompt",
  storedFields: STORED_FIELDS,
  read,
  write,
  marker,
  readUsage({ inputTokens, outputTokens, raw }) {
    const { total, cacheRead, cacheWrite } = asObject(inputTokens);
    return {
      promptTokens: asNumber(total),
      cacheReadTokens: asNumber(cacheRead),
      cacheWriteTokens: asNumber(cacheWrite),
      longWriteTokens: readHourWrites(raw),
      tier: readTier(raw),
      outputTokens: asNumber(asObject(outputTokens).total),
    };
  },
};
