// One small session as each agent logs it, with that log's oddities. What a reader must skip says "left out".

export const jsonl = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

const timestamp = "2026-01-01T10:00:00Z";
const text = (words) => ({ type: "text", text: words });

const claude = (type, message, more = {}) => ({ parentUuid: null, type, timestamp, message, ...more });
const claudeReply = (id, block, tokens, model = "m") =>
  claude("assistant", {
    id,
    model,
    content: [block],
    usage: { input_tokens: 100, cache_read_input_tokens: tokens - 100 },
  });
const claudeResult = (id, content) => claude("user", { content: [{ type: "tool_result", tool_use_id: id, content }] });
const use = (id) => ({ type: "tool_use", id, name: "Bash", input: {} });

const codex = (type, payload) => ({ timestamp, type, payload });
const item = (payload) => codex("response_item", payload);
const counted = (total_tokens, input_tokens) =>
  codex("event_msg", {
    type: "token_count",
    info: { total_token_usage: { total_tokens }, last_token_usage: { input_tokens } },
  });

const pi = (message) => ({ type: "message", timestamp, message });
const piCall = (id) => ({ type: "toolCall", id, name: "bash", arguments: {} });

const opencodeReply = (input, parts, more = {}) => ({
  info: {
    role: "assistant",
    modelID: "m",
    time: { created: 1 },
    tokens: { input, cache: { read: 900, write: 0 } },
    ...more,
  },
  parts,
});
const toolPart = (callID, state) => ({ type: "tool", tool: "bash", callID, state: { input: {}, ...state } });

export const LOGS = {
  "claude-code": jsonl(
    { type: "summary", summary: "left out" },
    claude("user", { content: "Fix it" }),
    claudeResult("b", "beta"),
    claudeReply("first", use("a"), 1000),
    claudeResult("a", "alpha"),
    claudeReply("first", use("b"), 1000),
    claude("user", { content: "left out" }, { isSidechain: true }),
    { type: "system", subtype: "compact_boundary" },
    claude("user", { content: "left out" }, { isCompactSummary: true }),
    claudeReply("error", text("left out"), 100, "<synthetic>"),
    claudeReply("second", text("Done"), 1200),
  ),
  codex: jsonl(
    codex("session_meta", {}),
    codex("turn_context", { model: "m" }),
    item({ type: "message", role: "user", content: [{ type: "input_text", text: "Fix it" }] }),
    codex("event_msg", { type: "user_message", message: "left out" }),
    item({ type: "function_call", call_id: "a", name: "exec_command", arguments: "{}" }),
    item({ type: "custom_tool_call", call_id: "b", name: "apply_patch", input: "" }),
    counted(1000, 1000),
    item({ type: "function_call_output", call_id: "a", output: "alpha" }),
    item({ type: "custom_tool_call_output", call_id: "b", output: "beta" }),
    codex("compacted", { replacement_history: [text("left out")] }),
    item({ type: "message", role: "assistant", content: [{ type: "output_text", text: "Done" }] }),
    counted(1000, 1000),
    counted(2200, 1200),
  ),
  pi: jsonl(
    { type: "session" },
    pi({ role: "user", content: [text("Fix it")] }),
    pi({ role: "assistant", model: "m", usage: { input: 1000 }, content: [piCall("a"), piCall("never answered")] }),
    pi({ role: "toolResult", toolCallId: "a", content: [text("alpha")], details: "left out" }),
    pi({ role: "bashExecution", command: "ls", output: "beta" }),
    { type: "compaction", summary: "left out" },
    pi({ role: "assistant", model: "m", usage: { input: 200, cacheRead: 1000 }, content: [text("Done")] }),
  ),
  opencode: JSON.stringify(
    {
      info: {},
      messages: [
        { info: { role: "user", summary: { diffs: ["left out"] } }, parts: [text("Fix it")] },
        opencodeReply(0, []),
        opencodeReply(100, [
          toolPart("a", { status: "completed", output: "alpha" }),
          toolPart("b", { status: "error", error: "beta" }),
        ]),
        opencodeReply(5, [text("left out")], { summary: true }),
        opencodeReply(300, [text("Done")]),
      ],
    },
    null,
    2,
  ),
};
