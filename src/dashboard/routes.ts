import { randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { LRUCache } from "lru-cache";
import type { RunJob } from "../relay/jobs/index.ts";
import { LeantailError } from "../util/errors.ts";
import { renderPage } from "./page.ts";
import type { DASHBOARD_JOBS } from "./queries.ts";

const HITS = 30;
const TICKET_MS = 60_000;
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
};

/** `admit` throws unless the request may read a tenant's text. The page itself holds none. */
export function createDashboard(options: {
  admit(request: Request): { runJob: RunJob<typeof DASHBOARD_JOBS>; token: string };
  notice?: string;
}): Hono {
  const { admit, notice } = options;
  const tickets = new LRUCache<string, string>({ max: 100, ttl: TICKET_MS });
  const jobs = ({ req }: Context) => admit(req.raw).runJob;
  const text = ({ req }: Context, name: string) => req.query(name) ?? "";
  const whole = (c: Context, name: string) => Number.parseInt(text(c, name), 10) || 0;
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
    .get("/api/overview", async (c) => c.json({ ...(await jobs(c)("overview", undefined)), notice }))
    .get("/api/session", async (c) => c.json(await jobs(c)("session", { sessionId: text(c, "session") })))
    .get("/api/turn", async (c) => {
      const shown = (["edited", "summarised"] as const).find((name) => name === text(c, "shown")) ?? "sent";
      const asked = { sessionId: text(c, "session"), turn: whole(c, "turn"), shown, page: whole(c, "page") } as const;
      return c.json(await jobs(c)("turn", asked));
    })
    .get("/api/search", async (c) => {
      const asked = { query: text(c, "query"), sessionId: text(c, "session") || undefined, limit: HITS };
      return c.json(await jobs(c)("search", asked));
    })
    .get("/api/recall", async (c) =>
      c.json(await jobs(c)("recall", { handle: text(c, "handle"), offset: whole(c, "offset") })),
    )
    .post("/api/compress", async (c) => {
      await jobs(c)("flagCompress", { sessionId: text(c, "session"), focus: text(c, "focus") || undefined });
      return c.json({ pending: true });
    })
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
