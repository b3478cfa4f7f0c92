import { asArray, asNumber, asObject, asObjects, asString, isObject, type JsonObject, omit } from "../../base/json.ts";
import { flatMap } from "../../base/lists.ts";
import type {
  KeptMessage,
  Media,
  Message,
  Part,
  PartEdit,
  Role,
  WireConversation,
} from "../../core/transcript/message.ts";
import { dialect as anthropicDialect } from "../anthropic/request.ts";
import type { Codec } from "../codec.ts";
import { cacheAskedBy, describeMarks, lastCacheMark } from "../shared/cache-marks.ts";
import { droppedKeys, readCall, withoutMembers } from "../shared/calls.ts";
import {
  type Dialect,
  editContent,
  editResult,
  isThinkingBlock,
  mediaAt,
  nestedBlocks,
  opaqueText,
  readBlock,
  readResult,
  toBlocks,
} from "../shared/content.ts";
import { STORED_FIELDS } from "../shared/fields.ts";
import { IMAGE_COST, spliceHistory, splitSystem, summaryMessages } from "../shared/history.ts";
import { readMedia as readOpenaiMedia, withBlankScreenshot } from "../shared/openai.ts";
import { IMAGES } from "../shared/recall-media.ts";
import { withReminderBlocks } from "../shared/reminders.ts";
import { marker } from "./marks.ts";

// The fields of LangChain's messages, as plain objects. Their content is in LangChain's own blocks or in any provider's.

const ROLES = new Map<unknown, Role>([
  ["ai", "assistant"],
  ["system", "system"],
  ["tool", "tool"],
]);
// A reply's content may repeat its `tool_calls`.
const repeatsCall = (block: unknown) =>
  /^(tool_use|tool_call|function_call|input_json_delta)$/.test(asString(asObject(block).type));

const dialect: Dialect = {
  textType: "text",
  readMedia(block): Media | undefined {
    if (block.source) return anthropicDialect.readMedia(block);
    if (!/^(image|file|audio|video|media|text-plain)$/.test(asString(block.type)) || block.file)
      return readOpenaiMedia(block);
    const mediaType = asString(block.mimeType ?? block.mime_type ?? block.type);
    if (block.data instanceof Uint8Array)
      return { text: Buffer.from(block.data).toString("base64"), mediaType, binary: true };
    if (typeof block.data === "string") return { text: block.data, mediaType, binary: true };
    if (typeof block.text === "string")
      return { text: block.text, mediaType: "text/plain", binary: false, plain: true };
    return mediaAt(asString(block.url ?? block.fileUri ?? block.fileId ?? block.id), mediaType);
  },
};

/** Such a result must be an image, and a string is taken for its URL. */
const isScreenshot = (item: JsonObject) => asObject(item.additional_kwargs).type === "computer_call_output";
const screenshotBlocks = ({ content }: JsonObject) =>
  typeof content === "string" ? [{ type: "input_image", image_url: content }] : asArray(content);

/** The type of item that OpenAI's Responses is sent for a call. */
function typeOfCall(item: JsonObject, call: JsonObject): unknown {
  const customIds = asObject(asObject(item.additional_kwargs).__openai_custom_tool_call_ids__);
  if (call.isCustomTool || Object.hasOwn(customIds, asString(call.id))) return "custom_tool_call";
  if (call.isComputerTool) return "computer_call";
  const copy = asObjects(asObject(item.response_metadata).output).find(({ call_id }) => call_id === call.id);
  return copy?.type ?? "function_call";
}

function readParts(item: JsonObject, role: Role): Part[] {
  if (role === "tool") {
    const result = { id: asString(item.tool_call_id), isError: item.status === "error", block: 0 };
    return isScreenshot(item)
      ? readResult(screenshotBlocks(item), { ...result, fixed: true }, dialect)
      : readResult(item.content, result, dialect);
  }
  return [
    ...flatMap(toBlocks(item.content), (value, block) =>
      isThinkingBlock(value) || repeatsCall(value) ? [] : readBlock(value, block, dialect),
    ),
    ...flatMap(asObjects(item.tool_calls), (call, block) => {
      const type = typeOfCall(item, call);
      // The provider requires every argument of its own tools.
      const fixed = (type !== "function_call" && type !== "custom_tool_call") || undefined;
      return readCall(asObject(call.args), { id: asString(call.id), tool: asString(call.name), block, fixed });
    }),
  ];
}

function readMessage(value: unknown, position: number): Message {
  const item = asObject(value);
  const role = ROLES.get(item.type) ?? "user";
  // Converse's blocks keep their words and signature one level down.
  const thoughts = asObjects(item.content)
    .filter(isThinkingBlock)
    .map((block) => asObject(block.reasoningText ?? block));
  const text = thoughts.map((one) => asString(one.thinking ?? one.reasoning ?? one.text)).join("");
  return {
    role,
    sender: (role === "user" && asString(item.name)) || undefined,
    position,
    items: [value],
    parts: readParts(item, role),
    thinking: thoughts[0] && {
      text,
      signature: opaqueText(thoughts[0].signature ?? thoughts[0].data ?? thoughts[0].redactedContent),
    },
    toolState: nestedBlocks([value]).some(
      ({ type }) => type === "tool_reference" || type === "tool_search_tool_result",
    ),
  };
}

function read(request: JsonObject): WireConversation {
  const { system, messages } = splitSystem(asArray(request.messages).map(readMessage));
  const mark = request.cache_control ?? lastCacheMark(asArray(request.messages));
  const inFixed = lastCacheMark([...asArray(request.tools), ...asArray(request.systemContent)]);
  return {
    model: asString(request.model),
    system: [asString(request.system), ...system].filter(Boolean),
    messages,
    tools: asArray(request.tools).map(opaqueText).join("\n"),
    toolNames: asObjects(request.tools).map(({ name }) => asString(name)),
    maxOutputTokens: asNumber(request.maxTokens),
    imageCost: IMAGE_COST,
    recallMedia: IMAGES,
    cache: cacheAskedBy(mark),
    marks: describeMarks(mark, inFixed, "none seen"),
    manualThinking: asObject(request.thinking).type === "enabled",
  };
}

/** Providers read a call from any of several copies, so its arguments are dropped from all. */
function withoutArguments(item: JsonObject, edits: PartEdit[]): JsonObject {
  const calls = asObjects(item.tool_calls);
  const keys = new Map(calls.map(({ id }, block) => [id, droppedKeys(edits, block)]));
  const custom = new Set(calls.filter((call) => typeOfCall(item, call) === "custom_tool_call").map(({ id }) => id));
  const edit = (copy: unknown): unknown => {
    const call = asObject(copy);
    const id = keys.has(call.call_id ?? call.id) ? (call.call_id ?? call.id) : call.id;
    const dropped = keys.get(id) ?? [];
    const key = ["args", "input", "arguments"].find((name) => name in call);
    if (!dropped.length) return copy;
    // A custom tool has one argument, which the provider requires.
    if (custom.has(id))
      return { ...call, ...("args" in call && { args: { input: "" } }), ...("input" in call && { input: "" }) };
    if (!key)
      return isObject(call.function)
        ? { ...call, function: omit(asObject(edit({ ...call.function, id: call.id })), ["id"]) }
        : copy;
    const given = call[key];
    return {
      ...call,
      [key]: typeof given === "string" ? withoutMembers(given, dropped) : omit(asObject(given), dropped),
    };
  };
  const within = (holder: unknown, key: string) => {
    const list = asObject(holder)[key];
    return Array.isArray(list) ? { ...asObject(holder), [key]: list.map(edit) } : asObject(holder);
  };
  return {
    ...within(within(item, "content"), "tool_calls"),
    additional_kwargs: within(item.additional_kwargs, "tool_calls"),
    response_metadata: within(item.response_metadata, "output"),
  };
}

function withoutScreenshots(item: JsonObject, edits: PartEdit[]): unknown[] {
  const isEdited = (index: number) => edits.some(({ part }) => part.kind === "media" && part.item === index);
  const content = screenshotBlocks(item).map((block, index) => (isEdited(index) ? withBlankScreenshot(block) : block));
  return [
    { ...item, content },
    { type: "human", content: edits.map(({ replace }) => ({ type: "text", text: replace })) },
  ];
}

function writeMessage({ message, edits, dropThinking }: KeptMessage): unknown[] {
  if (!edits.length && !dropThinking) return message.items;
  let item = asObject(message.items[0]);
  if (isScreenshot(item)) return withoutScreenshots(item, edits);
  if (message.role === "tool") return [{ ...item, content: editResult(item.content, edits, dialect) }];
  if (edits.some(({ part }) => part.kind === "media"))
    item = { ...item, content: editContent(item.content, edits, dialect) };
  if (edits.some(({ part }) => part.kind === "argument")) item = withoutArguments(item, edits);
  if (!dropThinking) return [item];
  const content = asArray(item.content).filter((block) => !isThinkingBlock(block));
  return content.length || asArray(item.tool_calls).length ? [{ ...item, content }] : [];
}

export const langchain: Codec = {
  historyKey: "messages",
  storedFields: STORED_FIELDS,
  read,
  marker,
  write(request, conversation, rewrite) {
    const summary = summaryMessages(conversation, rewrite, "text").map(({ content }) => ({ type: "human", content }));
    const kept = rewrite.kept.flatMap((one) =>
      writeMessage(one).map((item) => withReminderBlocks(item, one.reminders)),
    );
    return { ...request, messages: spliceHistory(request.messages, conversation, [...summary, ...kept]) };
  },
  readUsage({ input_tokens, output_tokens, input_token_details }) {
    const { cache_read, cache_creation } = asObject(input_token_details);
    return {
      promptTokens: asNumber(input_tokens),
      cacheReadTokens: asNumber(cache_read),
      cacheWriteTokens: asNumber(cache_creation),
      outputTokens: asNumber(output_tokens),
    };
  },
};
