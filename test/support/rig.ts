import { hash, randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { openStore } from "../../src/store/open-store.ts";
import { recall } from "./as-owner.ts";
import { commandLine } from "./cli.ts";
import { handlesIn, placeholdersOf, summaryOf, textOf } from "./payloads.ts";
import { startProvider } from "./provider.ts";
import { conversation, serve, working } from "./proxy.ts";
import { asCached, FORMATS, WIRES } from "./wires.ts";

export const SEED = Number(process.env.SEED ?? 1);
/** How much of each fault to try: a little, or with LONG set a lot. */
export const amount = (little, lot) => (process.env.LONG ? lot : little);

/** From 0 up to 1, the same for the same seed. */
export function seeded(name) {
  let draws = 0;
  return () => Number.parseInt(hash("sha1", `${SEED} ${name} ${draws++}`).slice(0, 8), 16) / 2 ** 32;
}

// A cut comes every three or four turns.
const CONFIG = "compression: {threshold_tokens: 16000}\neviction: {min_age_turns: 1, protect_last_n: 2}\n";
const hashOf = (text) => hash("sha256", text).slice(0, 12);

/** Real sessions through real proxies, before a strict scripted model that binds its thinking and sometimes recalls. */
export async function startRig({ store } = {}) {
  const cli = commandLine();
  const location = store ?? join(cli.home, "leantail.db");
  writeFileSync(join(cli.home, "config.yaml"), CONFIG);
  const failedRecalls = [];
  const script = ({ format, request }) => {
    const [last, text] = [JSON.stringify(request[WIRES[format].key].slice(-2)), textOf({ request })];
    const recalled = last.includes('"name":"session_recall"');
    if (recalled && /nothing is stored|not available|cannot use/.test(last)) failedRecalls.push(last);
    const handle = handlesIn(text).at(-1);
    if (recalled || !handle || seeded(hashOf(text.replace(/\d/g, "")))() > 0.3) return working();
    return { thinking: "Let me look.", calls: [{ tool: "session_recall", input: { handle } }] };
  };
  const provider = await startProvider({ script });
  const withStore = async (work) => {
    const opened = await openStore(location);
    return work(opened).finally(opened.close);
  };
  const sessions = [];

  return {
    cli,
    location,
    provider,
    args: ["--upstream", provider.url, "--store", location],
    serve(options = {}) {
      return serve({ ...cli, ...options }, ...this.args);
    },

    /** They take the formats in turn. Every other one streams, and the rest do in the next round of formats. */
    session() {
      const id = `session-${sessions.length}`;
      const format = FORMATS[sessions.length % FORMATS.length];
      const headers = { "x-leantail-session": id, "x-test-session": id };
      const streamed = (FORMATS.indexOf(format) + Math.floor(sessions.length / FORMATS.length)) % 2 === 0;
      const client = conversation({ format, streamed, headers, opening: `Fix ${id}.` });
      const sent = () => provider.received.filter((call) => call.headers["x-test-session"] === id && call.request);
      const session = {
        id,
        format,
        headers,
        items: client.items,
        turns: 0,
        /** The turns whose views did not extend the last, and when each began. */
        breaks: [],
        async turn(url, options = {}) {
          session.began ??= Date.now();
          // A call from a proxy that was killed can reach the provider after the next try has begun.
          const attempt = randomUUID();
          await client.turn(url, { defaultHeaders: { ...headers, "x-test-try": attempt }, ...options });
          const calls = sent().filter((call) => call.headers["x-test-try"] === attempt);
          expect(calls).not.toEqual([]);
          for (const { request } of calls) {
            const items = asCached(request[WIRES[format].key]);
            if (session.last?.some((item, index) => item !== items[index])) session.breaks.push(session.began);
            session.last = items;
          }
          Object.assign(session, { turns: session.turns + 1, began: undefined });
        },
        handles: () => handlesIn(sent().map(textOf).join("\n")),
        /** Those in placeholders and summaries. A recall also names handles, which stand for nothing that was cut. */
        handlesFromCuts: () =>
          handlesIn(
            sent()
              .flatMap((call) => [...placeholdersOf(call), summaryOf(call)])
              .join("\n"),
          ),
      };
      sessions.push(session);
      return session;
    },

    /** Nothing was refused, every handle ever sent recalls its exact original, and only a due cut broke a prefix. */
    async check({ since = 0, some = sessions, reasons = /price|threshold/, repaired } = {}) {
      const refusals = provider.refusals.filter((refusal) => !repaired?.test(refusal));
      expect([refusals, failedRecalls]).toEqual([[], []]);
      return withStore(async (opened) => {
        const counts = { turns: 0, cuts: 0, handles: 0 };
        for (const session of some) {
          for (const handle of session.handles()) {
            const { text } = await recall(opened, { handle, limit: Number.MAX_SAFE_INTEGER });
            expect(`r_${hashOf(text)}`).toBe(handle);
            counts.handles++;
          }
          const cuts = (await opened.ledger(session.id)).views.filter(({ entry }) => entry.cut);
          // A cut for any other reason would show that what was stored had been lost.
          expect(cuts.map(({ entry }) => entry.cut.reason).filter((reason) => !reasons.test(reason))).toEqual([]);
          const breaks = session.breaks.filter((at) => at >= since);
          expect(breaks.filter((at) => !cuts.some((cut) => cut.at >= at))).toEqual([]);
          expect(breaks.length).toBeLessThanOrEqual(cuts.length);
          counts.turns += session.turns;
          counts.cuts += cuts.length;
        }
        return counts;
      });
    },
  };
}

/** Every session takes this many turns, side by side. `url` may be a function of the turn and the session. */
export async function take(turns, sessions, url) {
  await Promise.all(
    sessions.map(async (session, index) => {
      for (let turn = 0; turn < turns; turn++) await session.turn(typeof url === "string" ? url : url(turn, index));
    }),
  );
}
