import type { RecallPage } from "../../engine/recall/recall.ts";
import type { Followed } from "../follow/follow.ts";
import type { FileUse } from "../follow/list-files.ts";
import type { Lookup } from "../follow/list-lookups.ts";
import type { Detail, Hit, ListQuery, Overview, Report, Turn } from "../model.ts";
import { selectSessions } from "../select-sessions.ts";

/** Set where this page is a report, which has its data inside it and no server. */
export const report: Report | undefined =
  JSON.parse(document.getElementById("report")?.textContent ?? "null") ?? undefined;

export class NeedsToken extends Error {}

/** The token is kept for the page's origin, so that a new tab has it and no address does. */
export const TOKEN_KEY = "leantail-token";

export async function call<T>(
  path: string,
  given: object = {},
  options: { method?: string; token?: string } = {},
): Promise<T> {
  const { method, token = localStorage.getItem(TOKEN_KEY) ?? "" } = options;
  const query = new URLSearchParams(
    Object.entries(given).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]])),
  );
  const headers = { "x-leantail-token": encodeURIComponent(token) };
  const reply = await fetch(`api/${path}?${query}`, { method, headers }).catch(() => {
    throw new Error("leantail does not answer. It may have been stopped.");
  });
  if (reply.status === 401) throw new NeedsToken();
  const body = await reply.json();
  if (!reply.ok) throw new Error(body.error.message);
  return body;
}

interface Position {
  session?: string;
  turn?: number;
  message?: number;
}

export const api = {
  overview: async (query: ListQuery): Promise<Overview> =>
    report
      ? { ...selectSessions({ all: report.sessions, settings: report.settings, query }), notice: report.notice }
      : call("overview", query),
  session: async (session: string): Promise<Detail> => report?.details[session] ?? call("session", { session }),
  files: (session: string) => call<FileUse[]>("files", { session }),
  lookups: (session: string) => call<Lookup[]>("lookups", { session }),
  follow: (asked: Position & { handle?: string; file?: string; query?: string; limit?: number }) =>
    call<Followed>("follow", asked),
  turn: (asked: Position & { shown?: string; page?: number }) => call<Turn>("turn", asked),
  search: (asked: { query: string; session?: string; limit: number }) => call<Hit[]>("search", asked),
  recall: (asked: Position & { handle: string }) =>
    call<RecallPage>("recall", { ...asked, limit: Number.MAX_SAFE_INTEGER }),
  compress: (session: string, focus: string) => call("compress", { session, focus }, { method: "POST" }),
};
