import { randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { LRUCache } from "lru-cache";
import type { Engine } from "../engine/engine.ts";
import { recall } from "../recall/recall.ts";
import { search } from "../recall/search.ts";
import { LeantailError } from "../util/errors.ts";
import { detailOf } from "./detail.ts";
import { overviewOf } from "./overview.ts";
import { pageOf } from "./page.ts";
import { turnOf } from "./turn.ts";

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
  admit(request: Request): { engine: Engine; token: string };
  notice?: string;
}): Hono {
  const { admit, notice } = options;
  const tickets = new LRUCache<string, string>({ max: 100, ttl: TICKET_MS });
  const engineOf = ({ req }: Context) => admit(req.raw).engine;
  const text = ({ req }: Context, name: string) => req.query(name) ?? "";
  const whole = (c: Context, name: string) => Number.parseInt(text(c, name), 10) || 0;
  let page: string | undefined;

  return new Hono()
    .use(async (c, next) => {
      await next();
      for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    })
    .get("/", (c) => {
      page ??= pageOf();
      return c.html(page);
    })
    .get("/api/overview", async (c) => c.json({ ...(await overviewOf(engineOf(c))), notice }))
    .get("/api/session", async (c) => {
      const [{ store, config }, sessionId] = [engineOf(c), text(c, "session")];
      return c.json(detailOf({ sessionId, ledger: await store.ledger(sessionId), config }));
    })
    .get("/api/turn", async (c) => {
      const shown = (["edited", "summarised"] as const).find((name) => name === text(c, "shown")) ?? "sent";
      const asked = { sessionId: text(c, "session"), turn: whole(c, "turn"), shown, page: whole(c, "page") } as const;
      return c.json(await turnOf(engineOf(c).store, asked));
    })
    .get("/api/search", async (c) =>
      c.json(
        await search(engineOf(c).store, {
          query: text(c, "query"),
          sessionId: text(c, "session") || undefined,
          limit: HITS,
        }),
      ),
    )
    .get("/api/recall", async (c) =>
      c.json(await recall(engineOf(c).store, { handle: text(c, "handle"), offset: whole(c, "offset") })),
    )
    .post("/api/compress", async (c) => {
      await engineOf(c).store.flagCompress({ sessionId: text(c, "session"), focus: text(c, "focus") || undefined });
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
