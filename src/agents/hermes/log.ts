import { asNumber, asObjects, asString, type JsonObject, stableStringify, tryParse } from "../../base/json.ts";
import { recordChat } from "../logs/chat-messages.ts";
import { type LogReader, parseTime, type Recording, type Schema } from "../logs/recording.ts";

const SUMMARY = /^\[CONTEXT (COMPACTION|SUMMARY)/;
/** In Hermes's database, content that is a list of parts is stored as this prefix followed by JSON. */
const JSON_MARK = "\0json:";
/** A marker that is put between the messages of a compacted session and those of the session that continues it. */
const SESSION_BOUNDARY: JsonObject = {};

/** Converts a row of Hermes's database to a message, by parsing the columns that hold JSON. */
function parseMessageRow(row: JsonObject): JsonObject {
  const { content, tool_calls: calls } = row;
  return {
    ...row,
    content: asString(content).startsWith(JSON_MARK) ? tryParse(asString(content).slice(JSON_MARK.length)) : content,
    tool_calls: typeof calls === "string" ? tryParse(calls) : calls,
  };
}

/**
 * Removes what Hermes adds when it compacts: a summary, with copies of the first messages before it and copies of the
 * last messages after it.
 */
function withoutCompactions(messages: JsonObject[]): {
  kept: JsonObject[];
  compactions: number;
  resumed: Set<JsonObject>;
} {
  const seen = new Set<string>();
  const isCopy = messages.map(({ role, content, tool_call_id, tool_calls }) => {
    const ids = asObjects(tool_calls).map(({ id }) => id);
    const key = stableStringify([role, tool_call_id ?? (ids.length ? ids : content)]);
    return seen.size === seen.add(key).size;
  });
  const gone = new Set<number>();
  let compactions = 0;
  for (const [index, message] of messages.entries()) {
    if (message !== SESSION_BOUNDARY && !SUMMARY.test(asString(message.content))) continue;
    for (let before = index - 1; message !== SESSION_BOUNDARY && isCopy[before] && !gone.has(before); before--)
      gone.add(before);
    if (!gone.has(index - 1) && !gone.has(index)) compactions++;
    gone.add(index);
    for (let after = index + 1; isCopy[after] && !gone.has(after); after++) gone.add(after);
  }
  const resumed = new Set(messages.filter((_, index) => gone.has(index - 1)));
  return { kept: messages.filter((_, index) => !gone.has(index)), compactions, resumed };
}

/** Reads a session, and the sessions that continued it after each compaction, as one recording. */
function readChain(chain: JsonObject[]): Recording {
  const [{ system_prompt: system } = {}] = chain;
  const all = chain.flatMap(({ messages, model }, index) => [
    ...(index ? [SESSION_BOUNDARY] : []),
    // Hermes marks a row inactive when it is compacted or when the user rewinds past it. Rewound rows are dropped.
    ...asObjects(messages)
      .filter(({ active, compacted }) => active !== 0 || compacted)
      .map((row) => ({ model, ...parseMessageRow(row) })),
  ]);
  const { kept, compactions, resumed } = withoutCompactions(all);
  const messages = [...(system ? [{ role: "system", content: system }] : []), ...kept].map((message: JsonObject) => ({
    message,
    at:
      typeof message.timestamp === "string"
        ? parseTime(message.timestamp)
        : Math.round(asNumber(message.timestamp) * 1000),
    model: asString(message.model),
    followsCompaction: resumed.has(message),
  }));
  return { ...recordChat(messages), hostCompactions: compactions };
}

/**
 * Groups sessions into chains: a first session, then each that continued it after a compaction. A child whose parent
 * did not end in a compaction is a sub-agent or a branch, and starts a chain of its own.
 */
function groupIntoChains(sessions: JsonObject[]): JsonObject[][] {
  const byId = new Map(sessions.map((session) => [session.id, session]));
  const next = new Map<JsonObject, JsonObject>();
  for (const session of sessions) {
    const parent = session.parent_session_id ? byId.get(session.parent_session_id) : undefined;
    const follows = parent?.end_reason === "compression" && asNumber(session.started_at) >= asNumber(parent.ended_at);
    if (follows && !next.has(parent)) next.set(parent, session);
  }
  const continuing = new Set(next.values());
  return sessions
    .filter((session) => !continuing.has(session))
    .map((first) => {
      const chain = [];
      for (let one: JsonObject | undefined = first; one; one = next.get(one)) chain.push(one);
      return chain;
    });
}

/** What `hermes sessions export` writes: one session on each line. */
export const hermesExport: LogReader = {
  matches: (records) => Array.isArray(records[0]?.messages) && (records.length > 1 || "started_at" in records[0]),
  split: groupIntoChains,
  read: readChain,
};

/** An older transcript: one message on each line. */
export const hermesTranscript: LogReader = {
  matches: ([first]) => /^(session_meta|system|user|assistant)$/.test(asString(first?.role)),
  read: (messages) => readChain([{ model: messages.find(({ model }) => model)?.model, messages }]),
};

export const schema: Schema = {
  tables: ["sessions", "messages"],
  sessions: (query) =>
    groupIntoChains(query("SELECT * FROM sessions ORDER BY started_at")).map((chain) => ({
      session: chain.map(({ id }) => id).join(" "),
      at: asNumber(chain.at(-1)?.started_at) * 1000,
    })),
  records: (query, session) =>
    session.split(" ").map((id) => ({
      ...query("SELECT * FROM sessions WHERE id = ?", id)[0],
      messages: query("SELECT * FROM messages WHERE session_id = ? ORDER BY id", id),
    })),
};
