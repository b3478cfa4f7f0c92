import { asObject, asObjects, asString, isObject, type JsonObject, tryParse } from "../../base/json.ts";
import { mediaAt, textsIn, toBlocks } from "../../formats/shared/content.ts";
import { type LogEvent, mediaBlocks, recordEvents, textBlock, thinkingBlock } from "./record-events.ts";
import type { LoggedUsage, Recording } from "./recording.ts";

/** A message in Chat Completions form, with what its log says about it. */
export interface ChatMessage {
  message: JsonObject;
  at: number;
  model: string;
  usage?: LoggedUsage;
  followsCompaction?: boolean;
}

function blocksIn(content: unknown): JsonObject[] {
  return asObjects(toBlocks(content)).flatMap((block) =>
    block.image_url ? mediaBlocks(mediaAt(asString(asObject(block.image_url).url), "")) : [textBlock(block.text)],
  );
}

function toToolUseBlock({ id, function: given, ...flat }: JsonObject): JsonObject {
  const { name, arguments: source } = asObject(given ?? flat);
  const input = typeof source === "string" ? tryParse(source) : source;
  return {
    type: "tool_use",
    id: asString(id),
    name: asString(name),
    input: isObject(input) ? input : { input: source ?? "" },
  };
}

function toLogEvents({ message, at, model, usage }: ChatMessage, id: number): LogEvent[] {
  const { role, content, reasoning_content, reasoning, tool_calls, tool_call_id } = message;
  const blocks = blocksIn(content);
  if (role === "user") return [{ kind: "said", at, blocks }];
  if (role === "tool") return [{ kind: "result", at, id: asString(tool_call_id), content: blocks, isError: false }];
  if (role !== "assistant") return [];
  const thought = asString(reasoning_content ?? reasoning);
  const all = [...(thought ? [thinkingBlock(thought)] : []), ...blocks, ...asObjects(tool_calls).map(toToolUseBlock)];
  return [{ kind: "reply", at, id, model, usage, blocks: all }];
}

export function recordChat(messages: ChatMessage[]): Recording {
  const [first] = messages;
  const system = first?.message.role === "system" ? textsIn(first.message.content).join("\n") : "";
  const events = messages.flatMap((one, id): LogEvent[] => [
    ...(one.followsCompaction ? [{ kind: "compaction" as const }] : []),
    ...toLogEvents(one, id),
  ]);
  return recordEvents(events, system ? { system } : {});
}
