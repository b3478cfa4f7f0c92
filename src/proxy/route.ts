import { unescape as unescapeQuery } from "node:querystring";
import type { Format } from "../formats/index.ts";

export interface Route {
  /** The format that it speaks, which also says whose route it is. */
  format: Format;
  /** A model call is a `turn`. Token counting and native compaction are on the `side`. The rest is `other`. */
  kind: "turn" | "side" | "other";
  /** The path and query, less leantail's own prefix. */
  path: string;
  run?: string;
  /** The label of a client that cannot send one in a header. */
  session?: string;
  /** The name under which `leantail run` gave the proxy one of the agent's own base URLs. */
  via?: string;
}

export const RUN_ID = "[\\w-]{16,64}";

/** For a client that takes a base URL and no headers. */
export const TOKEN_PREFIX = /^\/t\/(lt_[^/]*)/;

const PREFIX = new RegExp(`^/r/(${RUN_ID})(?:/s/([\\w-]+))?(?:/via/([^/]+)|(/openai))?(?=/|$)`);
// Gateways and subscription logins have paths of their own, so only the end counts.
const ROUTES: [RegExp, Format, Route["kind"]][] = [
  [/\/messages\/count_tokens$/, "anthropic", "side"],
  [/(?<!\/threads\/[^/]+)\/messages$/, "anthropic", "turn"],
  [/\/chat\/completions$/, "openai-chat", "turn"],
  [/\/responses\/(input_tokens|compact)$/, "openai-responses", "side"],
  [/\/responses$/, "openai-responses", "turn"],
];

export function routeOf({ url, method, headers }: Request): Route {
  const { pathname: whole, search } = new URL(url);
  const pathname = whole.replace(TOKEN_PREFIX, "");
  const [prefix = "", run, session, via, openai] = PREFIX.exec(pathname) ?? [];
  // With a ChatGPT login, opencode skips any base URL that has `/v1` in it, so `/openai` stands for that.
  const rest = (openai ? "/v1" : "") + pathname.slice(prefix.length);
  const [, format, kind] = ROUTES.find(([pattern]) => pattern.test(rest)) ?? [];
  const anthropic = headers.has("anthropic-version") || headers.has("x-api-key");
  const guess = /\/responses\//.test(rest) || headers.has("chatgpt-account-id") ? "openai-responses" : "openai-chat";
  return {
    format: format ?? (anthropic ? "anthropic" : guess),
    kind: (method === "POST" && kind) || "other",
    path: rest + search,
    run,
    session,
    via: via && unescapeQuery(via),
  };
}
