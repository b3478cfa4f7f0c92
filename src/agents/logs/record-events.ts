import { asString, type JsonObject } from "../../base/json.ts";
import { groupBy } from "../../base/lists.ts";
import type { Media } from "../../core/transcript/message.ts";
import type { LoggedUsage, Recording } from "./recording.ts";

/** What a log says happened, with its content as Anthropic blocks. A reply may come in several events with one id. */
export type LogEvent =
  | { kind: "said"; at: number; blocks: JsonObject[] }
  | { kind: "reply"; at: number; blocks: JsonObject[]; id: unknown; model: string; usage?: LoggedUsage }
  | { kind: "result"; at: number; id: string; content: unknown; isError: boolean }
  | { kind: "compaction"; isUnasked?: boolean };

type Reply = Extract<LogEvent, { kind: "reply" }>;

const UNANSWERED = "(the log holds no result for this call)";

export const textBlock = (text: unknown): JsonObject => ({ type: "text", text: asString(text) });
export const thinkingBlock = (text: unknown, signature?: unknown): JsonObject => ({
  type: "thinking",
  thinking: asString(text),
  signature: asString(signature),
});

/** Text that the user did not type is wrapped in a tag, so that a summary does not quote it as the user's words. */
export const noticeEvent = (at: number, tag: "user_shell_command" | "host-notification", text: string): LogEvent => ({
  kind: "said",
  at,
  blocks: [textBlock(`<${tag}>\n${text}\n</${tag}>`)],
});

/** A block for an image or a PDF, and none for other media. */
export function mediaBlocks({ text, mediaType, binary }: Media): JsonObject[] {
  if (!binary || !/^image\/|\/pdf$/.test(mediaType)) return [];
  const type = mediaType.startsWith("image/") ? "image" : "document";
  return [{ type, source: { type: "base64", media_type: mediaType, data: text } }];
}

const isBlank = ({ type, text }: JsonObject) => type === "text" && !asString(text).trim();

/** Builds a valid history from a log, where a result may come before its call, out of order or never. */
export function recordEvents(events: LogEvent[], fields: JsonObject = {}): Recording {
  const results = groupBy(
    events.filter((event) => event.kind === "result"),
    ({ id }) => id,
  );
  const replies = groupBy(
    events.filter((event) => event.kind === "reply"),
    ({ id }) => id,
  );
  const hostCompactions = events.filter(({ kind }) => kind === "compaction").length;
  const recording: Recording = {
    wire: "anthropic",
    fields,
    items: [],
    times: [],
    calls: [],
    toolCalls: 0,
    hostCompactions,
  };
  const pending: JsonObject[] = [];
  let clock = 0;
  let hasCompacted = false;

  const add = (role: string, blocks: JsonObject[]) => {
    const content = blocks.filter((block) => !isBlank(block));
    if (!content.length) return;
    recording.items.push({ role, content });
    recording.times.push(clock);
  };
  const answer = ({ id }: JsonObject) => {
    const { at = 0, content = UNANSWERED, isError = false } = results.get(asString(id))?.shift() ?? {};
    clock = Math.max(clock, at);
    pending.push({ type: "tool_result", tool_use_id: id, content, ...(isError && { is_error: true }) });
  };
  const reply = (first: Reply, parts: Reply[]) => {
    clock ||= first.at;
    add("user", pending.splice(0));
    // Each part repeats the usage, and the count of output grows from one to the next.
    const usage = parts.reduce<LoggedUsage>(
      (most, { usage: next = most }) => (next.promptTokens >= most.promptTokens ? next : most),
      { promptTokens: 0 },
    );
    // A fork's copy of a reply keeps its time and its usage, but may get a new id.
    const id = first.at ? `${first.at} ${usage.promptTokens}` : undefined;
    recording.calls.push({
      at: clock,
      model: first.model,
      length: recording.items.length,
      ...usage,
      id,
      ...(hasCompacted && { followsCompaction: true }),
    });
    hasCompacted = false;
    clock = Math.max(clock, first.at);
    const blocks = parts.flatMap((part) => part.blocks);
    add("assistant", blocks);
    const calls = blocks.filter(({ type }) => type === "tool_use");
    recording.toolCalls += calls.length;
    for (const call of calls) answer(call);
  };

  for (const event of events) {
    if (event.kind === "said") {
      clock = Math.max(clock, event.at);
      pending.push(...event.blocks);
    } else if (event.kind === "reply") {
      const parts = replies.get(event.id);
      if (parts?.[0] === event) reply(event, parts);
    } else if (event.kind === "compaction") {
      hasCompacted = true;
      const last = recording.calls.at(-1);
      if (last && event.isUnasked) last.setsOffCompaction = true;
    }
  }
  add("user", pending);
  return recording;
}
