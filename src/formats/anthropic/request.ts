import { asArray, asNumber, asObject, asObjects, asString, type JsonObject, omit } from "../../base/json.ts";
import { flatMap } from "../../base/lists.ts";
import { oncePerValue } from "../../base/once-per-value.ts";
import { resumingFold } from "../../base/resuming-fold.ts";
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
import { cacheAskedBy, describeMarks, lastCacheMark, readHourWrites } from "../shared/cache-marks.ts";
import { droppedKeys, readCall } from "../shared/calls.ts";
import {
  type Dialect,
  editResult,
  isThinkingBlock,
  nestedBlocks,
  opaqueText,
  readBlock,
  readResult,
  standIn,
  textsIn,
  toBlocks,
} from "../shared/content.ts";
import { STORED_FIELDS } from "../shared/fields.ts";
import { IMAGE_COST, lostOpeningThinking, placeMessage, spliceHistory, summaryMessages } from "../shared/history.ts";
import { IMAGES_AND_PDF } from "../shared/recall-media.ts";
import { withReminderBlocks } from "../shared/reminders.ts";

const TOOL_STATE = new Set(["tool_reference", "tool_search_tool_result", "mcp_tool_listing"]);
// Claude Code opens its system prompt with a line that changes between calls and is not cached.
const BILLING_LINE = "x-anthropic-billing-header";

const blockType = (block: unknown) => asString(asObject(block).type);

const hasCitations = (block: unknown) => asArray(asObject(block).citations).length > 0;

export const dialect: Dialect = {
  textType: "text",
  readMedia(block): Media | undefined {
    // Later replies cite such a block by its index.
    const fixed = asObject(block.citations).enabled === true;
    if (block.type === "search_result") {
      const text = [asString(block.title), asString(block.source), ...textsIn(block.content)].join("\n");
      return { text, mediaType: "text/plain", binary: false, plain: true, fixed };
    }
    if (block.type === "container_upload") return { text: asString(block.file_id), mediaType: "file", binary: false };
    if (block.type !== "image" && block.type !== "document") return undefined;
    const source = asObject(block.source);
    if (source.type === "content") {
      const plain = toBlocks(source.content).every((inner) => blockType(inner) === "text");
      return { text: opaqueText(source), mediaType: "text/plain", binary: false, plain, fixed };
    }
    const text = asString(source.data ?? source.url ?? source.file_id);
    const mediaType = asString(source.media_type) || block.type;
    return { text, mediaType, binary: source.type === "base64", plain: source.type === "text", fixed };
  },
};

function readParts(value: unknown, block: number): Part[] {
  const given = asObject(value);
  const type = blockType(value);
  if (isThinkingBlock(value)) return [];
  if (type.endsWith("tool_use")) {
    const tool =
      type === "mcp_tool_use" ? `mcp__${asString(given.server_name)}__${asString(given.name)}` : asString(given.name);
    return readCall(asObject(given.input), { id: asString(given.id), tool, block, fixed: type !== "tool_use" });
  }
  if (!type.endsWith("tool_result")) return readBlock(value, block, dialect);
  const [id, isError] = [asString(given.tool_use_id), given.is_error === true];
  const editable = type === "tool_result" || type === "mcp_tool_result";
  if (!editable) return [{ kind: "result", id, isError, block, text: opaqueText(value), fixed: true }];
  const fixed = asArray(given.content).some((item) => TOOL_STATE.has(blockType(item)));
  return readResult(given.content, { id, isError, block, fixed, running: given.status === "running" }, dialect);
}

/** A message without its place, and what its blocks say about the whole request. */
const readItem = oncePerValue((item) => {
  const { role, content, clear_at, output_config } = asObject(item);
  const blocks = toBlocks(content);
  const parts = flatMap(blocks, readParts);
  if (output_config) parts.push({ kind: "other", text: opaqueText({ output_config }), block: blocks.length });
  const thoughts = asObjects(blocks.filter(isThinkingBlock));
  const text = thoughts.map(({ thinking }) => asString(thinking)).join("");
  const nested = nestedBlocks([item]);
  const message: Message = {
    role: role === "assistant" || role === "system" ? role : "user",
    position: 0,
    items: [item],
    parts,
    thinking: thoughts[0] && { text, signature: asString(thoughts[0].signature ?? thoughts[0].data) },
    toolState: nested.some((block) => TOOL_STATE.has(blockType(block))),
    cites: role === "assistant" && blocks.some(hasCitations),
    lapses: clear_at === "next_user_message" && parts.every(({ kind }) => kind === "text"),
  };
  return {
    message,
    holdsCompaction: nested.some(({ type }) => type === "compaction"),
    cacheMark: nested.findLast(({ cache_control }) => cache_control)?.cache_control,
  };
});

const readHistory = resumingFold(
  { messages: [] as Message[], holdsCompaction: false, cacheMark: undefined as unknown },
  (before, values: unknown[], start) => {
    const items = values.map(readItem);
    return {
      messages: before.messages.concat(items.map(({ message }, offset) => placeMessage(message, start + offset))),
      holdsCompaction: before.holdsCompaction || items.some(({ holdsCompaction }) => holdsCompaction),
      cacheMark: items.findLast(({ cacheMark }) => cacheMark)?.cacheMark ?? before.cacheMark,
    };
  },
);

function read(request: JsonObject): WireConversation {
  const { messages, holdsCompaction, cacheMark } = readHistory(asArray(request.messages));
  const edits = asObjects(asObject(request.context_management).edits).map(blockType);
  const held = request.thread ? "the provider holds this history (thread)" : undefined;
  const compacts = Boolean(request.compaction) || edits.some((type) => type.startsWith("compact_")) || holdsCompaction;
  const clears = edits.some((type) => type.startsWith("clear_tool_uses"));
  const mark = request.cache_control ?? cacheMark;
  const tools = asObjects(request.tools).filter(({ defer_loading }) => !defer_loading);
  return {
    model: asString(request.model),
    system: textsIn(request.system).filter((text) => !text.startsWith(BILLING_LINE)),
    tools: tools.map(opaqueText).join("\n"),
    toolNames: asObjects(request.tools).map(({ name }) => asString(name)),
    asksCompaction: Boolean(request.compaction),
    held: Boolean(held),
    messages,
    maxOutputTokens: asNumber(request.max_tokens),
    imageCost: IMAGE_COST,
    recallMedia: IMAGES_AND_PDF,
    cache: cacheAskedBy(mark),
    marks: describeMarks(mark, lastCacheMark([...asArray(request.system), ...tools]), "none"),
    manualThinking: blockType(request.thinking) === "enabled",
    noEviction: held ?? (clears ? "the request asks the provider to clear tool results" : undefined),
    noCompaction: held ?? (compacts ? "the request uses the provider's own compaction" : undefined),
  };
}

/** Undefined where removing its thinking leaves the message empty. */
function writeMessage({ message, edits, dropThinking, dropCitations }: KeptMessage): unknown {
  const [item] = message.items;
  if (!edits.length && !dropThinking && !dropCitations) return item;
  const content = toBlocks(asObject(item).content).flatMap((value, block) => {
    if (dropThinking && isThinkingBlock(value)) return [];
    const own = edits.filter(({ part }) => part.block === block);
    const given = asObject(value);
    if (!own[0]) return [dropCitations && hasCitations(value) ? omit(given, ["citations"]) : value];
    if (given.type === "tool_use") return [{ ...given, input: omit(asObject(given.input), droppedKeys(own, block)) }];
    if ("tool_use_id" in given) return [{ ...given, content: editResult(given.content, own, dialect) }];
    return [standIn(value, own[0].replace ?? "", dialect)];
  });
  return content.length ? { ...asObject(item), content } : undefined;
}

// A system message must stand just before a reply, or last. One whose reply is gone waits for the next.
export function placeSystemMessages(messages: unknown[]): unknown[] {
  const placed: unknown[] = [];
  const waiting: unknown[] = [];
  for (const message of messages) {
    const { role } = asObject(message);
    if (role === "assistant") placed.push(...waiting.splice(0));
    (role === "system" ? waiting : placed).push(message);
  }
  return [...placed, ...waiting];
}

function write(request: JsonObject, conversation: Conversation, rewrite: Rewrite): JsonObject {
  const kept = rewrite.kept
    .map((one) => withReminderBlocks(writeMessage(one), one.reminders))
    .filter((message) => message !== undefined);
  const view = placeSystemMessages([...summaryMessages(conversation, rewrite, "text"), ...kept]);
  return {
    ...request,
    messages: spliceHistory(request.messages, conversation, view),
    ...(lostOpeningThinking(conversation, rewrite) ? withoutThinking(request) : {}),
  };
}

export function withoutThinking({ context_management }: JsonObject): JsonObject {
  if (!context_management) return { thinking: { type: "disabled" } };
  // The provider refuses to clear thinking where thinking is off.
  const edits = asArray(asObject(context_management).edits).filter(
    (edit) => !blockType(edit).startsWith("clear_thinking"),
  );
  return { thinking: { type: "disabled" }, context_management: { ...asObject(context_management), edits } };
}

export const requests: Codec = {
  historyKey: "messages",
  storedFields: STORED_FIELDS,
  read,
  write,
  readUsage(usage) {
    // With server tools the top level sums several rounds; the last one has the size of the prompt.
    const last = asObjects(usage.iterations).findLast(({ type }) => type === "message") ?? usage;
    const cacheReadTokens = asNumber(last.cache_read_input_tokens);
    const cacheWriteTokens = asNumber(last.cache_creation_input_tokens);
    const promptTokens = asNumber(last.input_tokens) + cacheReadTokens + cacheWriteTokens;
    const [longWriteTokens, outputTokens] = [readHourWrites(last), asNumber(usage.output_tokens)];
    return { promptTokens, cacheReadTokens, cacheWriteTokens, longWriteTokens, outputTokens, tier: readTier(usage) };
  },
  sumsRounds: ({ iterations, server_tool_use }) =>
    !iterations && Object.values(asObject(server_tool_use)).some(Boolean),
};
