import { asNumber, asObject, asObjects, asString, isObject, type JsonObject } from "../../base/json.ts";
import { mediaAt } from "../../formats/shared/content.ts";
import { type LogEvent, mediaBlocks, recordEvents, textBlock, thinkingBlock } from "../logs/record-events.ts";
import { addUpUsage, type LoggedUsage, type LogReader, type Origin } from "../logs/recording.ts";

function toBlocks(part: JsonObject): JsonObject[] {
  if (part.type === "text") return part.ignored ? [] : [textBlock(part.text)];
  if (part.type === "reasoning") return [thinkingBlock(part.text)];
  if (part.type === "tool") {
    return [{ type: "tool_use", id: part.callID, name: part.tool, input: asObject(asObject(part.state).input) }];
  }
  return part.type === "file" ? mediaBlocks(mediaAt(asString(part.url), "")) : [];
}

// One part holds both a call and its result.
function toResultEvents({ type, callID, state }: JsonObject): LogEvent[] {
  const { status, output, error, attachments, time } = asObject(state);
  if (type !== "tool" || (status !== "completed" && status !== "error")) return [];
  const text = asString(output ?? error);
  const media = asObjects(attachments).flatMap(toBlocks);
  const content = media.length ? [textBlock(text), ...media] : text;
  return [
    { kind: "result", at: asNumber(asObject(time).end), id: asString(callID), content, isError: status === "error" },
  ];
}

export function readTokens(tokens: unknown): LoggedUsage {
  const { input, cache, output, reasoning } = asObject(tokens);
  const { read, write: written } = asObject(cache);
  return addUpUsage({ input, read, written, output: asNumber(output) + asNumber(reasoning) });
}

function toLogEvents(message: JsonObject, id: number): LogEvent[] {
  const { role, summary, time, modelID, tokens } = asObject(message.info);
  const at = asNumber(asObject(time).created);
  const parts = asObjects(message.parts);
  const blocks = parts.flatMap(toBlocks);
  if (role === "user") return [{ kind: "said", at, blocks }];
  if (summary === true) return [{ kind: "compaction" }];
  if (!parts.length) return [];
  const usage = readTokens(tokens);
  return [{ kind: "reply", at, blocks, id, model: asString(modelID), usage }, ...parts.flatMap(toResultEvents)];
}

export const reader: LogReader = {
  matches: ([first]) =>
    Array.isArray(first?.messages) &&
    (isObject(first.info)
      ? !first.trajectory_format
      : asObjects(first.messages).some(({ info, parts }) => info && parts)),
  read: ([first]) => recordEvents(asObjects(first?.messages).flatMap(toLogEvents)),
  readOrigin: ([first]) => readSessionRow(asObject(first?.info)),
};

/** Before version 2, only its title shows that a session is a fork. */
export const readSessionRow = ({ id, parentID, parent_id, fork_session_id, title, directory }: JsonObject): Origin => ({
  id: asString(id),
  isSubAgent: Boolean(parentID ?? parent_id),
  mayBeFork: Boolean(fork_session_id) || /\(fork #\d+\)$/.test(asString(title)),
  folder: asString(directory),
});
