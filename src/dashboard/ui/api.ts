import type { RecallPage } from "../../recall/recall.ts";
import type { SearchHit } from "../../recall/search.ts";
import type { Detail, Overview, Report, Shown, Turn } from "../model.ts";

const TOKEN_KEY = "leantail-token";

/** Set where this page is a report, which has its data inside it and no server. */
export const report: Report | undefined =
  JSON.parse(document.getElementById("report")?.textContent ?? "null") ?? undefined;

export class NeedsToken extends Error {}

export const setToken = (token: string): void => sessionStorage.setItem(TOKEN_KEY, token);

async function call<T>(path: string, given: Record<string, string | number> = {}, method = "GET"): Promise<T> {
  const query = new URLSearchParams(Object.entries(given).map(([key, value]) => [key, String(value)]));
  const headers = { "x-leantail-token": encodeURIComponent(sessionStorage.getItem(TOKEN_KEY) ?? "") };
  const reply = await fetch(`api/${path}?${query}`, { method, headers }).catch(() => {
    throw new Error("leantail does not answer. It may have been stopped.");
  });
  if (reply.status === 401) throw new NeedsToken();
  const body = await reply.json();
  if (!reply.ok) throw new Error(body.error.message);
  return body;
}

/**
 * Logs in with the token or ticket in the page's address, if there is one. It comes after the `#`, a part that browsers
 * never send to a server, and is removed from the address at once.
 */
export async function takeTokenFromLink(): Promise<boolean> {
  const [, kind, secret = ""] = /^#(token|ticket)=(.+)/.exec(location.hash) ?? [];
  if (!kind || report) return false;
  history.replaceState(null, "", "#/");
  if (kind === "token") setToken(secret);
  else
    await call<{ token: string }>("token", { ticket: secret }, "POST").then(
      ({ token }) => setToken(token),
      () => {},
    );
  return true;
}

export const api = {
  overview: async (): Promise<Overview> => report?.overview ?? call("overview"),
  session: async (session: string): Promise<Detail> => report?.details[session] ?? call("session", { session }),
  turn: (asked: { session: string; turn: number; shown: Shown; page: number }) => call<Turn>("turn", asked),
  search: (query: string, session: string) => call<SearchHit[]>("search", { query, session }),
  recall: (handle: string, offset: number) => call<RecallPage>("recall", { handle, offset }),
  compress: (session: string, focus: string) => call("compress", { session, focus }, "POST"),
};
