import { asArray, asNumber, asObject, asObjects, asString, type JsonObject } from "../../base/json.ts";
import { flatMap } from "../../base/lists.ts";
import { oncePerValue } from "../../base/once-per-value.ts";
import { resumingFold } from "../../base/resuming-fold.ts";
import type { Conversation, KeptMessage, Message, Rewrite, WireConversation } from "../../core/transcript/message.ts";
import { placeSystemMessages } from "../anthropic/request.ts";
import type { Codec } from "../codec.ts";
import { cacheAskedBy, describeMarks, lastsAnHour } from "../shared/cache-marks.ts";
import { lostOpeningThinking, placeMessage, replacedItems } from "../shared/history.ts";
import { blocksOf, editBlock, isReasoning, readBlock, roleOf, wordsIn } from "./blocks.ts";
import { addBeforePoint, cachePointsIn, isCachePoint, mayPrecedePoint, withoutCachePoints } from "./cache-points.ts";
import { withBase64 } from "./media.ts";
import { readSettings, STORED_FIELDS, toolsOf, toStorable, withThinkingOff } from "./settings.ts";

function readThinking(blocks: JsonObject[]): Message["thinking"] {
  const thoughts = blocks.filter(isReasoning).map(({ reasoningContent }) => asObject(reasoningContent));
  if (!thoughts[0]) return undefined;
  return {
    text: thoughts.map(({ reasoningText }) => asString(asObject(reasoningText).text)).join(""),
    signature: asString(asObject(thoughts[0].reasoningText).signature ?? thoughts[0].redactedContent),
  };
}

/** A message is read and stored as the wire has it, so it is the same node whether its bytes came in base64 or not. */
const readItem = oncePerValue((given): Message => {
  const item = withBase64(given);
  const [role, blocks] = [roleOf(item), blocksOf(item)];
  return {
    role,
    position: 0,
    items: [item],
    parts: flatMap(blocks, (value, block) => readBlock(value, block, role === "assistant")),
    thinking: readThinking(blocks),
    toolState: blocks.some(({ toolAddition, toolRemoval }) => toolAddition || toolRemoval),
    cites: blocks.some(({ citationsContent }) => citationsContent),
  };
});

const readHistory = resumingFold(
  { messages: [] as Message[], points: [] as JsonObject[] },
  (before, items: unknown[], start) => ({
    messages: before.messages.concat(items.map((item, offset) => placeMessage(readItem(item), start + offset))),
    points: before.points.concat(flatMap(items, cachePointsIn)),
  }),
);

function read(request: JsonObject): WireConversation {
  const { messages, points } = readHistory(asArray(request.messages));
  const isPromptMarked = [...toolsOf(request), ...asObjects(request.system)].some(isCachePoint);
  return {
    ...readSettings(request),
    messages,
    cache: cacheAskedBy(points.at(-1)?.cachePoint),
    marks: describeMarks(points.length, isPromptMarked, "none"),
  };
}

/** Empty where removing its reasoning leaves nothing to send. */
function writeMessage(item: unknown, { edits, dropThinking, dropCitations, reminders = [] }: KeptMessage): unknown[] {
  if (!edits.length && !dropThinking && !dropCitations && !reminders.length) return [item];
  const content = blocksOf(item).flatMap<JsonObject>((value, block) => {
    if (dropThinking && isReasoning(value)) return [];
    if (!dropCitations || !value.citationsContent) return editBlock(value, block, edits);
    const text = wordsIn(value);
    return text?.trim() ? { text } : [];
  });
  const added = reminders.map((text) => ({ text }));
  return content.every(isCachePoint) ? [] : [{ ...asObject(item), content: addBeforePoint(content, added) }];
}

/**
 * The summary and its attachments. Where what it replaces had a cache point, it has one too. That is the history's first,
 * as a point may not outlive one before it.
 */
function writeOpening(items: unknown[], conversation: Conversation, rewrite: Rewrite): unknown[] {
  if (!rewrite.opening.length) return [];
  const blocks = rewrite.opening.map(
    (piece): JsonObject =>
      typeof piece === "string" ? { text: piece } : asObject(blocksOf(items[piece.message.position])[piece.part.block]),
  );
  const hadPoint = replacedItems(conversation, rewrite).some((item) => cachePointsIn(item).length);
  const points = hadPoint ? flatMap(items, cachePointsIn).slice(0, 1) : [];
  return [{ role: "user", content: blocks.toSpliced(blocks.findLastIndex(mayPrecedePoint) + 1, 0, ...points) }];
}

/** Bedrock refuses two messages of one role in a row, so those that a cut has brought together become one. */
function alternate(items: unknown[]): unknown[] {
  const joined: unknown[] = [];
  for (const item of items) {
    const [before, { role }] = [asObject(joined.at(-1)), asObject(item)];
    if (!role || role === "system" || role !== before.role) joined.push(item);
    else joined[joined.length - 1] = { ...before, content: [...blocksOf(before), ...blocksOf(item)] };
  }
  return joined;
}

/** It takes each message from the request, so that the caller gets its own bytes back. */
function write(request: JsonObject, conversation: Conversation, rewrite: Rewrite): JsonObject {
  const items = asArray(request.messages);
  const kept = flatMap(rewrite.kept, (one) => writeMessage(items[one.message.position], one));
  const messages = alternate(placeSystemMessages([...writeOpening(items, conversation, rewrite), ...kept]));
  return { ...(lostOpeningThinking(conversation, rewrite) ? withThinkingOff(request) : request), messages };
}

export const requests: Codec = {
  historyKey: "messages",
  storedFields: STORED_FIELDS,
  toStorable,
  withoutMarkBlocks: withoutCachePoints,
  // A prompt that Bedrock keeps has its own messages.
  needsNoList: ({ promptVariables, messages }) => Boolean(promptVariables) && messages === undefined,
  read,
  write,
  readUsage(usage) {
    const cacheReadTokens = asNumber(usage.cacheReadInputTokens);
    const cacheWriteTokens = asNumber(usage.cacheWriteInputTokens);
    const promptTokens = asNumber(usage.inputTokens) + cacheReadTokens + cacheWriteTokens;
    const details = asObjects(usage.cacheDetails);
    const longWriteTokens = details.length ? asNumber(details.find(lastsAnHour)?.inputTokens) : undefined;
    return {
      promptTokens,
      cacheReadTokens,
      cacheWriteTokens,
      longWriteTokens,
      outputTokens: asNumber(usage.outputTokens),
    };
  },
};
