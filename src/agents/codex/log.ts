import { asNumber, asObject, asString, isObject, type JsonObject, stableStringify } from "../../base/json.ts";
import { hashText } from "../../core/transcript/hash.ts";
import { type LoggedUsage, type LogReader, parseTime, type Recording, splitUsage } from "../logs/recording.ts";

const isCall = (item: unknown) => asString(asObject(item).type).endsWith("_call");
const isReply = (item: unknown) =>
  isCall(item) || asObject(item).role === "assistant" || asObject(item).type === "reasoning";

function read(records: JsonObject[]): Recording {
  const instructions = asString(asObject(asObject(records[0]?.payload).base_instructions).text);
  const items: unknown[] = [];
  const times: number[] = [];
  let calls: Recording["calls"] = [];
  /** The index in `items` of each message that the user typed. */
  const prompts: number[] = [];
  const callIds = new Set<unknown>();
  let model = "";
  let used = 0;
  /**
   * Older versions of Codex log a call's usage before its reply. For those, this holds the next call's usage.
   */
  let nextUsage: LoggedUsage | undefined;
  let followsCompaction = false;
  let hostCompactions = 0;

  for (const { type, timestamp, payload: given } of records) {
    const payload = asObject(given);
    if (type === "turn_context") model = asString(payload.model) || model;
    else if (type === "compacted") {
      hostCompactions++;
      followsCompaction = true;
    } else if (type === "response_item") {
      const at = Math.max(parseTime(timestamp), times.at(-1) ?? 0);
      if (isReply(payload) && !isReply(items.at(-1))) {
        calls.push({
          at: times.at(-1) ?? at,
          model,
          length: items.length,
          promptTokens: 0,
          ...nextUsage,
          followsCompaction,
        });
        nextUsage &&= { promptTokens: 0 };
        followsCompaction = false;
      }
      // A fork stamps its copies with its own time, so a call is known by what it ended with.
      const call = isReply(payload) && calls.at(-1);
      if (call) call.id = asString(payload.call_id) || hashText(stableStringify(payload.content));
      if (isCall(payload)) callIds.add(payload.call_id);
      // Its call was on a damaged line, and a provider refuses a result without one.
      else if (asString(payload.type).endsWith("_call_output") && !callIds.has(payload.call_id)) continue;
      items.push(payload);
      times.push(at);
    } else if (payload.type === "user_message") {
      prompts.push(items.findLastIndex((item) => asObject(item).role === "user"));
    } else if (payload.type === "thread_rolled_back") {
      const [kept = items.length] = prompts.splice(Math.max(0, prompts.length - asNumber(payload.num_turns)));
      items.splice(kept);
      times.splice(kept);
      calls = calls.filter(({ length }) => length < kept);
    } else if (payload.type === "token_count") {
      // Codex repeats this event, so it belongs to a new call only if the total has changed.
      const { total_token_usage: total, last_token_usage: last } = asObject(payload.info);
      const call = calls.at(-1);
      const totalTokens = asNumber(asObject(total).total_tokens);
      if (!totalTokens || totalTokens === used) continue;
      const {
        input_tokens: input,
        cached_input_tokens: read,
        cache_write_input_tokens: written,
        output_tokens: output,
      } = asObject(last);
      const usage = splitUsage({ input, read, written, output });
      if (!call || nextUsage) nextUsage = usage;
      else if (!call.promptTokens) Object.assign(call, usage);
      used = totalTokens;
    }
  }
  const firstModel = calls.find((call) => call.model)?.model ?? model;
  return {
    wire: "openai-responses",
    fields: instructions ? { instructions } : {},
    items,
    times,
    calls: calls.map((call) => ({ ...call, model: call.model || firstModel })),
    toolCalls: items.filter(isCall).length,
    hostCompactions,
  };
}

export const reader: LogReader = {
  // The header may have been on a damaged line.
  matches: ([first]) =>
    first?.type === "session_meta" ||
    (isObject(first?.payload) && /^(turn_context|response_item|event_msg)$/.test(asString(first.type))),
  read,
  readOrigin(records) {
    const [own, ...copied] = records
      .filter(({ type }) => type === "session_meta")
      .map(({ payload }) => asObject(payload));
    const mayBeFork = Boolean(own?.forked_from_id) || copied.some(({ id }) => id !== own?.id);
    const isSubAgent = "subagent" in asObject(own?.source);
    return { id: asString(own?.id), mayBeFork, isSubAgent, folder: asString(own?.cwd) };
  },
};
