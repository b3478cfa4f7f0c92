import {
  asArray,
  asNumber,
  asObject,
  asObjects,
  asString,
  isObject,
  type JsonObject,
  stableStringify,
} from "../../base/json.ts";
import { type LogEvent, mediaBlocks, recordEvents, textBlock, thinkingBlock } from "../logs/record-events.ts";
import { type LogReader, parseTime, splitUsage } from "../logs/recording.ts";

/** Content is a string, a part, or a list of either. */
const toParts = (content: unknown) =>
  [content].flat().map((part) => (typeof part === "string" ? { text: part } : asObject(part)));

const readTokens = ({ input, cached, output, thoughts }: JsonObject) =>
  splitUsage({ input, read: cached, output: asNumber(output) + asNumber(thoughts) });

function toBlocks({ text, thought, inlineData, functionResponse }: JsonObject): JsonObject[] {
  const { response } = asObject(functionResponse);
  const { output = asObject(response).error } = asObject(response);
  if (response) return [textBlock(typeof output === "string" ? output : stableStringify(response))];
  const { data, mimeType } = asObject(inlineData);
  if (data) return mediaBlocks({ text: asString(data), mediaType: asString(mimeType), binary: true });
  return text && !thought ? [textBlock(text)] : [];
}

function toResultEvents(id: unknown, content: unknown, at: number, failed = false): LogEvent[] {
  const parts = toParts(content);
  const isError = failed || parts.some(({ functionResponse }) => asObject(asObject(functionResponse).response).error);
  return content ? [{ kind: "result", at, id: asString(id), content: parts.flatMap(toBlocks), isError }] : [];
}

function toLogEvents(message: JsonObject, id: number): LogEvent[] {
  const at = parseTime(message.timestamp);
  const parts = toParts(message.content);
  const blocks = parts.filter(({ functionResponse }) => !functionResponse).flatMap(toBlocks);
  if (message.type === "user") {
    const answers = parts.filter(({ functionResponse }) => functionResponse);
    const results = answers.flatMap((part) => toResultEvents(asObject(part.functionResponse).id, part, at));
    return [...results, { kind: "said", at, blocks }];
  }
  if (message.type === "compaction") return [{ kind: "compaction" }];
  if (message.type !== "gemini") return [];
  const calls = asObjects(message.toolCalls);
  const thought = asObjects(message.thoughts)
    .map(({ subject, description }) => `${asString(subject)}\n${asString(description)}`)
    .join("\n");
  const uses = calls.map((call) => ({ type: "tool_use", id: call.id, name: call.name, input: asObject(call.args) }));
  return [
    {
      kind: "reply",
      at,
      id,
      model: asString(message.model),
      usage: readTokens(asObject(message.tokens)),
      blocks: [...(thought ? [thinkingBlock(thought)] : []), ...blocks, ...uses],
    },
    ...calls.flatMap((call) =>
      toResultEvents(call.id, call.result, parseTime(call.timestamp), call.status === "error"),
    ),
  ];
}

/**
 * The session's messages in their final state. An older log is one JSON document. A newer one is a header, followed by
 * messages and by records that change earlier messages.
 */
function rebuildMessages(records: JsonObject[]): JsonObject[] {
  const messages = new Map<unknown, JsonObject>();
  const put = (message: JsonObject) => messages.set(message.id ?? message, message);
  for (const record of records) {
    const all = asObject(record.$set ?? record).messages;
    if (Array.isArray(all) && isRestatement(asObjects(all), messages)) {
      // It may have appended each copy first. The originals stay, as only they have their usage and their whole results.
      for (const { id } of asObjects(all)) messages.delete(id);
      if (JSON.stringify(all[0]).includes("<state_snapshot>")) put({ type: "compaction" });
    } else if (Array.isArray(all)) {
      messages.clear();
      asObjects(all).forEach(put);
    } else if (record.$rewindTo) {
      const ids = [...messages.keys()];
      const from = ids.indexOf(record.$rewindTo);
      if (from >= 0) for (const id of ids.slice(from)) messages.delete(id);
    } else if (isObject(record.$patch)) {
      for (const change of [record.$patch, ...asObjects(record.$patch.updates)]) {
        const message = messages.get(change.id);
        if (message) put(patched(message, change));
      }
      for (const id of asArray(record.$patch.removeIds)) messages.delete(id);
    } else if (record.type) put(record);
  }
  return [...messages.values()];
}

/** After it masks or compacts, Gemini CLI writes its history again under new ids, and with no model on the replies. */
function isRestatement(list: JsonObject[], known: Map<unknown, JsonObject>): boolean {
  const replies = list.filter(({ type }) => type === "gemini");
  return replies.length > 0 && !replies.some(({ model }) => model) && [...known.values()].some(({ model }) => model);
}

// Applies a patch to a message. A patch names each tool call by its id, and holds only the fields that changed.
function patched(message: JsonObject, change: JsonObject): JsonObject {
  const calls = new Map(asObjects(message.toolCalls).map((call) => [call.id, call]));
  for (const call of asObjects(change.toolCalls)) calls.set(call.id, { ...calls.get(call.id), ...call });
  return { ...message, ...change, toolCalls: [...calls.values()] };
}

export const reader: LogReader = {
  // The header may have been on a damaged line.
  matches: (records) => "projectHash" in (records[0] ?? {}) || records.some(({ type }) => type === "gemini"),
  read: (records) => recordEvents(rebuildMessages(records).flatMap(toLogEvents)),
  readOrigin: ([{ sessionId, kind, projectHash } = {}]) => ({
    id: asString(sessionId),
    isSubAgent: kind === "subagent",
    folderHash: asString(projectHash),
  }),
};
