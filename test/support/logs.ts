import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";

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

const gemini = (id, input, more) => ({ id, type: "gemini", timestamp, model: "m", tokens: { input }, ...more });
const geminiCall = (id, response) => ({
  id,
  name: "shell",
  args: {},
  result: [{ functionResponse: { id, response } }],
});

// It has a time of its own, or its calls would count as copies of those in the other logs.
const copilot = (type, data) => ({ type, data, timestamp: "2026-01-01T09:00:00Z" });
const copilotUsage = (inputTokens) => copilot("session.usage_record", { usage: { inputTokens } });

const chatCall = (id) => ({ id, type: "function", function: { name: "bash", arguments: "{}" } });
const miniReply = (prompt_tokens, message) => ({
  role: "assistant",
  ...message,
  extra: { response: { model: "m", created: 1, usage: { prompt_tokens } } },
});

/** The rows of a Hermes session, and of the one that went on from its compaction. */
export const HERMES_SESSIONS = [
  {
    id: "first",
    model: "m",
    started_at: 1,
    ended_at: 2,
    end_reason: "compression",
    parent_session_id: null,
    messages: [
      { role: "user", content: "Fix it", timestamp: 1 },
      { role: "user", content: "left out", active: 0 },
      { role: "assistant", content: null, tool_calls: JSON.stringify([chatCall("a"), chatCall("b")]) },
      { role: "tool", content: "alpha", tool_call_id: "a" },
      { role: "tool", content: "beta", tool_call_id: "b" },
    ],
  },
  {
    id: "second",
    model: "m",
    started_at: 2,
    ended_at: null,
    end_reason: null,
    parent_session_id: "first",
    messages: [
      { role: "user", content: "Fix it" },
      { role: "user", content: "[CONTEXT COMPACTION] left out" },
      { role: "assistant", content: null, tool_calls: JSON.stringify([chatCall("a"), chatCall("b")]) },
      { role: "tool", content: "left out", tool_call_id: "a" },
      { role: "assistant", content: "Done" },
    ],
  },
];

export const LOGS = {
  copilot: jsonl(
    copilot("session.start", { sessionId: "s", selectedModel: "m", context: { cwd: "/p" } }),
    copilot("user.message", { content: "left out", transformedContent: "Fix it" }),
    copilotUsage(1000),
    copilot("assistant.message", {
      content: "",
      toolRequests: [
        { toolCallId: "a", name: "bash", arguments: { command: "ls" } },
        { toolCallId: "b", name: "apply_patch", arguments: "*** Begin Patch", type: "custom" },
      ],
    }),
    copilot("tool.execution_complete", { toolCallId: "b", success: false, error: { message: "beta" } }),
    copilot("tool.execution_complete", { toolCallId: "a", result: { content: "alpha", detailedContent: "left out" } }),
    copilot("session.compaction_complete", { success: false }),
    copilot("session.compaction_complete", { success: true, summaryContent: "left out" }),
    copilotUsage(1200),
    copilot("assistant.message", { model: "m", content: "Done" }),
  ),
  "gemini-cli": jsonl(
    { sessionId: "s", projectHash: "p" },
    { id: "1", type: "user", timestamp, content: [{ text: "Fix it" }] },
    gemini("2", 0, { content: "left out" }),
    gemini("2", 1000, {
      content: "",
      toolCalls: [geminiCall("a", { output: "alpha" }), geminiCall("b", { error: "beta" })],
    }),
    { id: "3", type: "info", content: "left out" },
    { id: "4", type: "user", content: "left out" },
    { $rewindTo: "4" },
    gemini("5", 1200, { content: "left out" }),
    { $patch: { id: "5", content: "Done" } },
    { $set: { summary: "left out" } },
  ),
  hermes: jsonl(...HERMES_SESSIONS),
  "mini-swe-agent": JSON.stringify({
    trajectory_format: "mini-swe-agent-1",
    info: {},
    messages: [
      { role: "system", content: "Use bash." },
      { role: "user", content: "Fix it" },
      miniReply(1000, { content: "```bash\nls\n```" }),
      { role: "user", content: "<returncode>0</returncode>\n<output>alpha</output>" },
      miniReply(1200, { content: "beta Done", tool_calls: [chatCall("b")] }),
      { role: "exit", content: "left out" },
    ],
  }),
  "swe-agent": JSON.stringify({
    trajectory: [{ messages: ["left out"] }],
    replay_config: JSON.stringify({ agent: { model: { name: "m" } } }),
    history: [
      { role: "user", content: [text("Fix it")] },
      { role: "assistant", content: "", tool_calls: [chatCall("a"), chatCall("b")] },
      { role: "tool", content: [text("alpha")], tool_call_ids: ["a"] },
      { role: "tool", content: [text("beta")], tool_call_ids: ["b"] },
      { role: "assistant", content: "Done" },
    ],
  }),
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
      info: { id: "ses_1" },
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

function database(file, tables) {
  mkdirSync(dirname(file), { recursive: true });
  const db = new Database(file);
  for (const [table, rows] of Object.entries(tables)) {
    const columns = [...new Set(rows.flatMap(Object.keys))];
    db.exec(`CREATE TABLE ${table} (${columns})`);
    for (const row of rows)
      db.prepare(`INSERT INTO ${table} VALUES (${columns.map(() => "?")})`).run(columns.map((name) => row[name]));
  }
  db.close();
}

/** The same sessions, in the agents' own databases. */
export const DATABASES = {
  hermes(file) {
    const rows = HERMES_SESSIONS.flatMap(({ id, messages }) =>
      messages.map((message) => ({ session_id: id, ...message })),
    );
    database(file, {
      sessions: HERMES_SESSIONS.map(({ messages, ...session }) => session),
      messages: rows.map((row, id) => ({ id, ...row })),
    });
  },
  opencode(file) {
    const { messages } = JSON.parse(LOGS.opencode);
    database(file, {
      session: [
        { id: "ses_1", time_updated: 1 },
        { id: "ses_empty", time_updated: 1 },
      ],
      message: messages.map(({ info }, at) => ({
        id: `msg_${at}`,
        session_id: "ses_1",
        time_created: at,
        data: JSON.stringify(info),
      })),
      part: messages.flatMap(({ parts }, at) =>
        parts.map((part, id) => ({ id, message_id: `msg_${at}`, data: JSON.stringify(part) })),
      ),
    });
  },
};

/** Adds the tables of opencode 2 to a database, with the same short session under each of these ids. */
export function addOpencode2(file, ids) {
  const tool = (id, state) => ({ type: "tool", id, name: "bash", state: { input: {}, ...state } });
  const reply = (input, content) => ({
    type: "assistant",
    model: { id: "m" },
    tokens: { input, cache: { read: 900 } },
    content,
  });
  const image = { type: "file", uri: "data:image/png;base64,AAAA", mime: "image/png" };
  const messages = [
    { type: "user", text: "Fix it" },
    reply(100, [
      tool("a", { status: "completed", content: [text("alpha"), image] }),
      tool("b", { status: "error", error: { message: "beta" } }),
    ]),
    { type: "shell", command: "ls", output: { output: "gamma" } },
    { type: "compaction", status: "failed" },
    { type: "compaction", status: "completed", summary: "left out" },
    reply(300, [text("Done")]),
    { type: "idle" },
  ];
  database(file, {
    session_v2: ids.map((id) => ({ id, directory: "/app", time_updated: 2 })),
    session_message: ids.flatMap((session_id) =>
      messages.map(({ type, ...data }, seq) => ({ session_id, type, seq, data: JSON.stringify(data) })).reverse(),
    ),
  });
}
