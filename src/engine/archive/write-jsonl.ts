import { stringifyExact } from "../../base/exact-json.ts";
import { hashesIn, unpackBody } from "../../store/node-body.ts";
import { recordSchema, type SessionDump, viewSchema } from "../../store/rows.ts";

export const EXPORT_TYPE = "leantail_session";
export const EXPORT_VERSION = 1;

/**
 * Writes a session as lines of JSON: first its messages as the client sent them, then everything else that another
 * store needs to continue the session.
 */
export function* writeJsonl(dump: SessionDump): Generator<string> {
  const { session, trail, nodes, originals, cuts, records, rounds, views, bills, runs } = dump;
  const line = (type: string, fields: object) => `${stringifyExact({ type, ...fields })}\n`;
  // An import puts keys in the order of their schema. With that order here too, an export reads the same after one.
  const record = records.map((row) => recordSchema.safeParse(row).data ?? row);
  const view = views.map((row) => viewSchema.safeParse(row).data ?? row);
  const rest = { cut: cuts, record, rounds, view, bill: bills };
  const lines = [nodes, originals, ...Object.values(rest)].reduce((count, { length }) => count + length, 0);
  yield line(EXPORT_TYPE, { version: EXPORT_VERSION, ...session, runs, lines, trail });

  const texts = new Map(originals.map(({ hash, text }) => [hash, text]));
  const frames = new Set([session.frame, ...views.map(({ frame }) => frame)]);
  for (const { hash, parent, at, body } of nodes)
    yield line(frames.has(hash) ? "frame" : "message", { node: hash, parent, at, items: unpackBody(body, texts) });
  // If an original's text was written above as part of a message, its own line leaves the text out.
  const written = new Set(nodes.flatMap(({ body }) => hashesIn(body)));
  for (const { text, ...original } of originals)
    yield line("original", { ...original, text: written.has(original.hash) ? undefined : text });
  for (const [type, rows] of Object.entries(rest)) for (const row of rows) yield line(type, row);
}
