import { asObject, asObjects, asString, isObject, type JsonObject } from "../../base/json.ts";
import { toBlocks } from "../../formats/shared/content.ts";
import { type LogEvent, noticeEvent, recordEvents, textBlock, thinkingBlock } from "../logs/record-events.ts";
import { addUpUsage, type LogReader, parseTime } from "../logs/recording.ts";

function blocksIn(content: unknown): JsonObject[] {
  return asObjects(toBlocks(content)).flatMap((block): JsonObject[] => {
    if (block.type === "text") return [textBlock(block.text)];
    if (block.type === "thinking") return [thinkingBlock(block.thinking, block.thinkingSignature)];
    if (block.type === "toolCall")
      return [{ type: "tool_use", id: block.id, name: block.name, input: asObject(block.arguments) }];
    if (block.type !== "image") return [];
    return [{ type: "image", source: { type: "base64", media_type: block.mimeType, data: block.data } }];
  });
}

function toLogEvents(record: JsonObject, index: number): LogEvent[] {
  const at = parseTime(record.timestamp);
  const message = asObject(record.message);
  const blocks = blocksIn(message.content ?? record.content ?? record.summary);
  switch (record.type === "message" ? message.role : record.type) {
    case "compaction":
      return [{ kind: "compaction" }];
    case "user":
      return [{ kind: "said", at, blocks }];
    case "toolResult":
      return [
        { kind: "result", at, id: asString(message.toolCallId), content: blocks, isError: message.isError === true },
      ];
    case "bashExecution":
      return message.excludeFromContext
        ? []
        : [noticeEvent(at, "user_shell_command", `$ ${asString(message.command)}\n${asString(message.output)}`)];
    case "branch_summary":
    case "custom_message":
      return [noticeEvent(at, "host-notification", blocks.map(({ text }) => asString(text)).join("\n"))];
    case "assistant": {
      const { input, cacheRead: read, cacheWrite: written, output } = asObject(message.usage);
      const usage = addUpUsage({ input, read, written, output });
      return [{ kind: "reply", at, blocks, id: index, model: asString(message.model), usage }];
    }
    default:
      return [];
  }
}

/** From version 2 the entries form a tree, and the session is the branch that ends at the last one. */
function liveBranch(entries: JsonObject[]): JsonObject[] {
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  // An entry whose parent is not named, or was on a damaged line, follows the one before it. A null parent starts anew.
  const before = new Map(entries.map((entry, index) => [entry, entries[index - 1]]));
  const parentOf = (entry: JsonObject) =>
    entry.parentId === null ? undefined : (entry.parentId && byId.get(entry.parentId)) || before.get(entry);
  const branch = new Set<JsonObject>();
  for (let entry = entries.at(-1); entry && !branch.has(entry); entry = parentOf(entry)) branch.add(entry);
  return [...branch].reverse();
}

export const reader: LogReader = {
  // The header may have been on a damaged line.
  matches: ([first]) =>
    /^(session|model_change|thinking_level_change)$/.test(asString(first?.type)) ||
    (first?.type === "message" && isObject(first.message)),
  read: (records) => recordEvents(liveBranch(records.filter(({ type }) => type !== "session")).flatMap(toLogEvents)),
  readOrigin: ([header = {}]) => ({
    id: asString(header.id),
    mayBeFork: Boolean(header.parentSession ?? header.branchedFrom),
    folder: asString(header.cwd),
  }),
};
