import { asNumber, asObject, asObjects, asString, type JsonObject } from "../../base/json.ts";
import { lastOfEach } from "../../base/lists.ts";
import { wireCodecFor } from "../../formats/index.ts";
import { toBlocks } from "../../formats/shared/content.ts";
import { type LogEvent, recordEvents } from "../logs/record-events.ts";
import { type LogReader, parseTime } from "../logs/recording.ts";
import { withQueuedMessages } from "./queued-messages.ts";

function toLogEvents(record: JsonObject, index: number): LogEvent[] {
  const at = parseTime(record.timestamp);
  const message = asObject(record.message);
  const attachment = asObject(record.attachment);
  const blocks = asObjects(toBlocks(message.content));
  if (record.subtype === "compact_boundary")
    return [{ kind: "compaction", isUnasked: asObject(record.compactMetadata).trigger === "auto" }];
  // A queued command is a message that the user typed while the agent was working.
  if (attachment.type === "queued_command")
    return [{ kind: "said", at, blocks: asObjects(toBlocks(attachment.prompt)) }];
  if (record.type === "assistant" && message.model !== "<synthetic>") {
    const usage = wireCodecFor("anthropic").readUsage(asObject(message.usage));
    return [{ kind: "reply", at, blocks, id: message.id ?? index, model: asString(message.model), usage }];
  }
  if (record.type !== "user" || record.isCompactSummary) return [];
  return blocks.map((block) =>
    block.type === "tool_result"
      ? {
          kind: "result",
          at,
          id: asString(block.tool_use_id),
          content: block.content ?? "",
          isError: block.is_error === true,
        }
      : { kind: "said", at, blocks: [block] },
  );
}

/**
 * Drops the records that the user undid. After a rewind, the new prompt has the same parent as an earlier prompt, so
 * that earlier prompt and everything after it are dropped.
 */
function withoutRewound(records: JsonObject[]): JsonObject[] {
  const kept: JsonObject[] = [];
  const prompts = new Map<unknown, { record: JsonObject; place: number }>();
  for (const record of records) {
    const answers = asObjects(asObject(record.message).content).some(({ type }) => type === "tool_result");
    if (record.type === "user" && record.parentUuid && !answers && !record.isMeta && !record.isCompactSummary) {
      const earlier = prompts.get(record.parentUuid);
      if (earlier && kept[earlier.place] === earlier.record) kept.length = earlier.place;
      prompts.set(record.parentUuid, { record, place: kept.length });
    }
    kept.push(record);
  }
  return kept;
}

const cachesForAnHour = ({ message }: JsonObject) =>
  asNumber(asObject(asObject(asObject(message).usage).cache_creation).ephemeral_1h_input_tokens) > 0;

export const reader: LogReader = {
  // Claude Code also writes files that hold only titles and snapshots. Those are recognised as its logs too.
  matches: (records) =>
    records.some((record) => "parentUuid" in record || "leafUuid" in record || record.type === "file-history-snapshot"),
  read(records) {
    // A sub-agent ("sidechain") has its own history, so its records are read only if the file has no main messages.
    const main = records.filter(({ isSidechain }) => !isSidechain);
    const own = lastOfEach(main.some(({ message }) => message) ? main : records, (record) => record.uuid ?? record);
    const fields = own.some(cachesForAnHour) ? { cache_control: { type: "ephemeral", ttl: "1h" } } : {};
    return recordEvents(withoutRewound(withQueuedMessages(own)).flatMap(toLogEvents), fields);
  },
  readOrigin(records) {
    const id = asString(records.findLast(({ sessionId }) => sessionId)?.sessionId);
    const isSubAgent = records.every(({ message, isSidechain }) => isSidechain || !message);
    // Nothing marks a session that was started with --fork-session.
    return { id, mayBeFork: Boolean(id), isSubAgent, folder: asString(records.find(({ cwd }) => cwd)?.cwd) };
  },
};
