import { randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { LRUCache } from "lru-cache";
import { LeantailError } from "../base/errors.ts";
import type { RunJob } from "../serve/relay/jobs/index.ts";
import { SHOWN } from "./model.ts";
import { renderPage } from "./page.ts";
import type { DASHBOARD_JOBS } from "./queries.ts";

const HITS = { usual: 30, most: 200 };
const TICKET_MS = 60_000;
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
};

const text = ({ req }: Context, name: string) => req.query(name) ?? "";
const given = (c: Context, name: string) => text(c, name) || undefined;
const whole = (c: Context, name: string) => Number.parseInt(text(c, name), 10) || undefined;
const readPlace = (c: Context) => ({
  sessionId: text(c, "session"),
  message: whole(c, "message"),
  turn: whole(c, "turn"),
});

/** `admit` throws unless the request may read a tenant's text. The page itself holds none. */
export function createDashboard(options: {
  admit(request: Request): { runJob: RunJob<typeof DASHBOARD_JOBS>; token: string };
  notice?: string;
}): Hono {
  const { admit, notice } = options;
  const tickets = new LRUCache<string, string>({ max: 100, ttl: TICKET_MS });
  const jobs = ({ req }: Context) => admit(req.raw).runJob;
  let page: string | undefined;

  return new Hono()
    .use(async (c, next) => {
      await next();
      for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    })
    .get("/", (c) => {
      page ??= renderPage();
      return c.html(page);
    })
    .get("/api/overview", async (c) => {
      const filters = { session: given(c, "session"), agent: given(c, "agent"), project: given(c, "project") };
      const overview = await jobs(c)("overview", { ...filters, sort: given(c, "sort"), page: whole(c, "page") });
      return c.json({ ...overview, notice });
    })
    .get("/api/session", async (c) => c.json(await jobs(c)("session", { sessionId: text(c, "session") })))
    .get("/api/files", async (c) => c.json(await jobs(c)("files", text(c, "session"))))
    .get("/api/lookups", async (c) => c.json(await jobs(c)("lookups", text(c, "session"))))
    .get("/api/follow", async (c) => {
      const subject = { ...readPlace(c), handle: given(c, "handle"), file: given(c, "file") };
      return c.json(await jobs(c)("follow", { ...subject, query: given(c, "query"), limit: whole(c, "limit") }));
    })
    .get("/api/turn", async (c) => {
      const shown = SHOWN.find((name) => name === text(c, "shown"));
      return c.json(
        await jobs(c)("turn", { ...readPlace(c), turn: whole(c, "turn") ?? 0, shown, page: whole(c, "page") }),
      );
    })
    .get("/api/search", async (c) => {
      const limit = Math.min(whole(c, "limit") ?? HITS.usual, HITS.most);
      return c.json(await jobs(c)("search", { query: text(c, "query"), sessionId: given(c, "session"), limit }));
    })
    .get("/api/recall", async (c) => {
      const page = { handle: text(c, "handle"), offset: whole(c, "offset"), limit: whole(c, "limit") };
      return c.json(await jobs(c)("recall", { ...page, ...readPlace(c) }));
    })
    .post("/api/compress", async (c) => {
      await jobs(c)("flagCompress", { sessionId: text(c, "session"), focus: given(c, "focus") });
      return c.json({ pending: true });
    })
    .get("/api/access", (c) => c.json({ admitted: Boolean(admit(c.req.raw)) }))
    .post("/api/ticket", (c) => {
      const ticket = randomUUID();
      tickets.set(ticket, admit(c.req.raw).token);
      return c.json({ ticket });
    })
    .post("/api/token", (c) => {
      const token = tickets.get(text(c, "ticket"));
      tickets.delete(text(c, "ticket"));
      if (!token) throw new LeantailError("not_found", "this link has been used, or is too old");
      return c.json({ token });
    })
    .all("*", () => {
      throw new LeantailError("not_found", "the dashboard has no such page");
    });
}
