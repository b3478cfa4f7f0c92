import { randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { LRUCache } from "lru-cache";
import { notFound } from "../base/errors.ts";
import type { RunJob } from "../serve/relay/jobs/index.ts";
import { renderPage } from "./page.ts";
import { type DASHBOARD_JOBS, readAsked } from "./queries.ts";

const READS = ["comparison", "session", "files", "lookups", "follow", "turn", "search", "recall"] as const;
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
  const run = <Name extends keyof typeof DASHBOARD_JOBS>(c: Context, name: Name) =>
    admit(c.req.raw).runJob(name, readAsked(c.req.query()));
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
    .get("/api/overview", async (c) => c.json({ ...(await run(c, "overview")), notice }))
    .get("/api/:job", async (c, next) => {
      const job = READS.find((name) => name === c.req.param("job"));
      return job ? c.json(await run(c, job)) : next();
    })
    .post("/api/compress", (c) => run(c, "flagCompress").then(() => c.json({ pending: true })))
    .get("/api/access", (c) => c.json({ admitted: Boolean(admit(c.req.raw)) }))
    .post("/api/ticket", (c) => {
      const ticket = randomUUID();
      tickets.set(ticket, admit(c.req.raw).token);
      return c.json({ ticket });
    })
    .post("/api/token", (c) => {
      const { ticket = "" } = c.req.query();
      const token = tickets.get(ticket);
      tickets.delete(ticket);
      if (!token) throw notFound("this link has been used, or is too old");
      return c.json({ token });
    })
    .all("*", () => {
      throw notFound("the dashboard has no such page");
    });
}
