import { asNumber, asObject, asObjects, asString, type JsonObject } from "../../base/json.ts";
import { mediaAt } from "../../formats/shared/content.ts";
import {
  type LogEvent,
  mediaBlocks,
  noticeEvent,
  recordEvents,
  textBlock,
  thinkingBlock,
} from "../logs/record-events.ts";
import type { LogReader } from "../logs/recording.ts";
import { readSessionRow, readTokens } from "./log.ts";

function toFileBlocks({ uri, data, mime }: JsonObject): JsonObject[] {
  return mediaBlocks(
    data ? { text: asString(data), mediaType: asString(mime), binary: true } : mediaAt(asString(uri), ""),
  );
}

function toBlocks(part: JsonObject): JsonObject[] {
  if (part.type === "text") return [textBlock(part.text)];
  if (part.type === "reasoning") return [thinkingBlock(part.text)];
  if (part.type === "tool")
    return [{ type: "tool_use", id: part.id, name: part.name, input: asObject(asObject(part.state).input) }];
  return part.type === "file" ? toFileBlocks(part) : [];
}

// One part holds both a call and its result.
function toResultEvents({ type, id, state, time }: JsonObject): LogEvent[] {
  const { status, content: given, error } = asObject(state);
  if (type !== "tool" || (status !== "completed" && status !== "error")) return [];
  const isError = status === "error";
  const content = [...(isError ? [textBlock(asObject(error).message)] : []), ...asObjects(given).flatMap(toBlocks)];
  return [{ kind: "result", at: asNumber(asObject(time).completed), id: asString(id), content, isError }];
}

function toLogEvents(message: JsonObject, id: number): LogEvent[] {
  const at = asNumber(asObject(message.time).created);
  switch (message.type) {
    case "user":
      return [
        { kind: "said", at, blocks: [textBlock(message.text), ...asObjects(message.files).flatMap(toFileBlocks)] },
      ];
    case "synthetic":
    case "system":
    case "skill":
      return [noticeEvent(at, "host-notification", asString(message.text))];
    case "shell": {
      const output = asString(message.output) || asString(asObject(message.output).output);
      return [noticeEvent(at, "user_shell_command", `$ ${asString(message.command)}\n${output}`)];
    }
    case "compaction":
      return /^(running|failed)$/.test(asString(message.status)) ? [] : [{ kind: "compaction" }];
    case "assistant": {
      const parts = asObjects(message.content);
      if (!parts.length) return [];
      const [model, usage] = [asString(asObject(message.model).id), readTokens(message.tokens)];
      const blocks = parts.flatMap(toBlocks);
      return [{ kind: "reply", at, id, model, usage, blocks }, ...parts.flatMap(toResultEvents)];
    }
    default:
      return [];
  }
}

/** A session of opencode 2, as the rows of its two tables. */
export const reader2: LogReader = {
  matches: ([first]) => Array.isArray(first?.session_message),
  read: ([first]) => recordEvents(asObjects(first?.session_message).flatMap(toLogEvents)),
  readOrigin: ([first]) => readSessionRow(asObject(first?.session_v2)),
};
