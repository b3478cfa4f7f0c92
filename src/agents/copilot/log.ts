import { asObject, asObjects, asString, isObject, type JsonObject } from "../../base/json.ts";
import { groupBy } from "../../base/lists.ts";
import { type LogEvent, mediaBlocks, recordEvents, textBlock, thinkingBlock } from "../logs/record-events.ts";
import { type LoggedUsage, type LogReader, parseTime, type Recording, splitUsage } from "../logs/recording.ts";

const EVENT_TYPE = /^(session\.(start|resume|model_change)|(user|system|assistant)\.message|assistant\.turn_start)$/;

const dataOf = (records: JsonObject[], type: string) =>
  records.filter((record) => record.type === type).map(({ data }) => asObject(data));

/** A custom tool, such as `apply_patch`, takes text in place of an object. */
function toToolUseBlock({ toolCallId, name, arguments: given = {} }: JsonObject): JsonObject {
  const input = isObject(given) ? given : { input: given };
  return { type: "tool_use", id: asString(toolCallId), name: asString(name), input };
}

function read(records: JsonObject[]): Recording {
  const assets = new Map(dataOf(records, "session.binary_asset").map((asset) => [asset.assetId, asset.data]));
  // An image's bytes stand where it is used, or once in a record of their own.
  const toMedia = ({ assetId, mimeType, data = assets.get(assetId) }: JsonObject) =>
    mediaBlocks({ text: asString(data), mediaType: asString(mimeType), binary: Boolean(data) });
  let model = "";
  let usage: LoggedUsage | undefined;

  function toLogEvents(record: JsonObject, index: number): LogEvent[] {
    const [at, data] = [parseTime(record.timestamp), asObject(record.data)];
    model = asString(data.selectedModel ?? data.newModel) || model;
    switch (record.type) {
      case "user.message":
      case "system.notification": {
        const media = asObjects(data.attachments).flatMap(toMedia);
        return [{ kind: "said", at, blocks: [textBlock(data.transformedContent ?? data.content), ...media] }];
      }
      // It comes before the reply that it counts. Older versions write none.
      case "session.usage_record": {
        const {
          inputTokens: input,
          cacheReadTokens: read,
          cacheWriteTokens: written,
          outputTokens: output,
        } = asObject(data.usage);
        usage = splitUsage({ input, read, written, output });
        return [];
      }
      case "assistant.message": {
        const thinking = data.reasoningText ? [thinkingBlock(data.reasoningText, data.reasoningOpaque)] : [];
        const blocks = [...thinking, textBlock(data.content), ...asObjects(data.toolRequests).map(toToolUseBlock)];
        const reply = { at, blocks, id: data.apiCallId ?? index, model: asString(data.model) || model, usage };
        usage = undefined;
        return [{ kind: "reply", ...reply }];
      }
      case "tool.execution_complete": {
        const { content: text = asObject(data.error).message, binaryResultsForLlm } = asObject(data.result);
        const media = asObjects(binaryResultsForLlm).flatMap(toMedia);
        const content = media.length ? [textBlock(text), ...media] : asString(text);
        return [{ kind: "result", at, id: asString(data.toolCallId), content, isError: data.success === false }];
      }
      case "session.compaction_complete":
        return data.success === false ? [] : [{ kind: "compaction" }];
      default:
        return [];
    }
  }
  const system = asString(dataOf(records, "system.message")[0]?.content);
  return recordEvents(records.flatMap(toLogEvents), system ? { system } : {});
}

export const reader: LogReader = {
  // The header may have been on a damaged line.
  matches: ([first]) => EVENT_TYPE.test(asString(first?.type)) && isObject(first?.data),
  // A sub-agent's records lie among the main ones, and may refer to the same images.
  split(records) {
    const assets = records.filter(({ type }) => type === "session.binary_asset");
    return Array.from(groupBy(records, ({ agentId }) => agentId).values(), (own) => [...own, ...assets]);
  },
  read,
  readOrigin(records) {
    const [{ sessionId, context } = {}] = dataOf(records, "session.start");
    // Nothing in the header marks a session that /fork has made.
    const fork = { id: asString(sessionId), mayBeFork: Boolean(sessionId) };
    return { ...fork, isSubAgent: Boolean(records[0]?.agentId), folder: asString(asObject(context).cwd) };
  },
};
