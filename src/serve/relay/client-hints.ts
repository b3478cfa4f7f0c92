import type { Client } from "../../base/config/compaction-points.ts";
import { asObject, tryParse } from "../../base/json.ts";
import type { Route } from "./route.ts";

// What agents say about a request in their headers.

const SESSION_HEADERS = [
  "x-leantail-session",
  "x-claude-code-session-id",
  "thread-id",
  "x-opencode-session-id",
  "session_id",
];

const readCodexTurn = (headers: Headers) => asObject(tryParse(headers.get("x-codex-turn-metadata") ?? "{}"));

/** Only a label: which cut a request inherits depends on its history alone. */
export function readSessionLabel(route: Route, headers: Headers): string | undefined {
  const session = SESSION_HEADERS.map((name) => headers.get(name)).find(Boolean) ?? route.session;
  const subAgent = headers.get("x-claude-code-agent-id");
  return session ? [session, subAgent].filter(Boolean).join("/") : undefined;
}

const isCompaction = (headers: Headers) =>
  headers.get("x-claude-code-request-class") === "compaction" || readCodexTurn(headers).request_kind === "compaction";

/** Whether this is a token count, a title or the client's own compaction. The body may have to settle that. */
export function isSideRequest(route: Route, headers: Headers): boolean | "if it has no tools" {
  if (route.kind === "side" || isCompaction(headers)) return true;
  if (headers.get("x-claude-code-request-class") === "auxiliary") return true;
  if (readCodexTurn(headers).thread_source === "thread_title") return true;
  // A coding agent offers tools in every turn. Another client may never offer any.
  return route.run || route.agent || headers.has("x-opencode-session-id") ? "if it has no tools" : false;
}

/** The session that started this one, if it is a sub-agent's. */
export function readParentLabel(headers: Headers): string | undefined {
  const ofClaude = headers.has("x-claude-code-agent-id") ? headers.get("x-claude-code-session-id") : null;
  return (
    ofClaude ?? headers.get("x-codex-parent-thread-id") ?? headers.get("x-opencode-parent-session-id") ?? undefined
  );
}

export const isSubAgent = (headers: Headers): boolean =>
  readParentLabel(headers) !== undefined ||
  headers.has("x-openai-subagent") ||
  headers.get("x-claude-code-request-class") === "subagent";

/** By a header that only each agent sends. The user agent proves nothing: others borrow Claude Code's. */
const AGENT_HEADERS = {
  claude: "x-claude-code-session-id",
  codex: "x-codex-turn-metadata",
  opencode: "x-opencode-session-id",
};

export function describeClient(headers: Headers): Client {
  const codex = readCodexTurn(headers);
  const compacts = isCompaction(headers);
  const trigger = headers.get("x-claude-code-compaction") ?? asObject(codex.compaction).trigger;
  return {
    agent: Object.entries(AGENT_HEADERS).find(([, header]) => headers.has(header))?.[0],
    longContext: headers.get("anthropic-beta")?.includes("context-1m"),
    compaction: compacts ? (trigger === "auto" ? "automatic" : "other") : undefined,
  };
}
