import type { ListQuery, Overview, Report } from "../model.ts";
import type { Asked, DASHBOARD_JOBS } from "../queries.ts";
import { selectSessions } from "../select-sessions.ts";
import { useLoad } from "./hooks.ts";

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

type Jobs = typeof DASHBOARD_JOBS;
type Answer<Name extends keyof Jobs> = Awaited<ReturnType<Jobs[Name]>>;
type Query = Partial<Omit<Asked, "sessionId" | "shown">> & { session?: string; shown?: string };

export const loadOverview = async (query: ListQuery): Promise<Overview> =>
  report
    ? { ...selectSessions(report.sessions, report.settings, query), notice: report.notice }
    : call("overview", query);

/** What the server answers to a query. It is asked again when `version` changes, as `useLoad` says. */
export function useAnswer<Name extends keyof Jobs>(name: Name, query: Query, version?: unknown, subject = query) {
  const embedded = name === "session" ? report?.details[query.session ?? ""] : undefined;
  const load = () => (embedded ? Promise.resolve(embedded as Answer<Name>) : call<Answer<Name>>(name, query));
  return useLoad<Answer<Name>>({ load, subject, version });
}
