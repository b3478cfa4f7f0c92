import { asObject, tryParse } from "../util/json.ts";
import type { Route } from "./route.ts";

// What agents say about a request in their headers.

const SESSION_HEADERS = [
  "x-leantail-session",
  "x-claude-code-session-id",
  "thread-id",
  "x-opencode-session-id",
  "session_id",
];

/** Only a label: which cut a request inherits depends on its history alone. */
export function readSessionLabel(route: Route, headers: Headers): string | undefined {
  const session = SESSION_HEADERS.map((name) => headers.get(name)).find(Boolean) ?? route.session;
  const subAgent = headers.get("x-claude-code-agent-id");
  return session ? [session, subAgent].filter(Boolean).join("/") : undefined;
}

/** Whether this is a token count, a title or the client's own compaction. The body may have to settle that. */
export function isSideRequest(route: Route, headers: Headers): boolean | "if it has no tools" {
  const codex = asObject(tryParse(headers.get("x-codex-turn-metadata") ?? "{}"));
  const claude = headers.get("x-claude-code-request-class");
  if (route.kind === "side" || claude === "compaction" || claude === "auxiliary") return true;
  if (codex.request_kind === "compaction" || codex.thread_source === "thread_title") return true;
  // A coding agent offers tools in every turn. Another client may never offer any.
  return route.run || headers.has("x-opencode-session-id") ? "if it has no tools" : false;
}
