import { indexTerms } from "../../transcript/terms.ts";
import type { StoredOriginal } from "../rows.ts";
import type { FoundOriginal } from "../store.ts";
import { type Dialect, type Statement, sql } from "./database.ts";
import { SESSION_ID, type Tenant, THE_SESSION, toText } from "./tenant.ts";

// Each session's originals have ids in a range of their own, so a search reads only that slice of the index.
// The schema holds a session to it.
const IDS_PER_SESSION = 2 ** 24;
export const IN_THE_SESSION = `BETWEEN ${SESSION_ID} * ${IDS_PER_SESSION} AND (${SESSION_ID} + 1) * ${IDS_PER_SESSION} - 1`;
const NEW_ID = `(SELECT id * ${IDS_PER_SESSION} + originals + @offset FROM sessions WHERE ${THE_SESSION})`;

// A result is also found by what was asked for: a file by its path, a log by its command.
const termsOf = ({ tool, target, mediaType, text }: StoredOriginal) =>
  indexTerms([tool, target, mediaType ?? text].join("\n")).join(" ");

export function writeOriginals(dialect: Dialect, given: StoredOriginal[], session: string): Statement[] {
  const firsts = new Map<string, StoredOriginal>();
  for (const original of given) if (!firsts.has(original.hash)) firsts.set(original.hash, original);
  const originals = [...firsts.values()];
  // In one order for all writers, so that two which share texts cannot deadlock.
  const texts = originals
    .toSorted((a, b) => (a.hash < b.hash ? -1 : 1))
    .map(({ hash, text, mediaType }) =>
      sql(
        `INSERT INTO originals (tenant, hash, media_type, text) VALUES (@tenant, @hash, @mediaType, @text)
         ON CONFLICT DO NOTHING`,
        { hash, mediaType: mediaType && toText(mediaType), text: toText(text) },
      ),
    );
  const holdings = originals.flatMap((original, offset) => {
    const { hash, kind, tool, target, message, at } = original;
    return [
      sql(
        `INSERT INTO session_originals (id, tenant, session, original, kind, call, message, at)
         VALUES (${NEW_ID}, @tenant, ${SESSION_ID}, (SELECT id FROM originals WHERE tenant = @tenant AND hash = @hash),
           @kind, @call, @message, @at)
         ON CONFLICT DO NOTHING`,
        { session, offset, hash, kind, call: tool && toText([tool, target ?? ""]), message, at: Math.round(at) },
      ),
      sql(`INSERT INTO search (rowid, terms) SELECT id, ${dialect.terms} FROM session_originals WHERE id = ${NEW_ID}`, {
        session,
        offset,
        terms: termsOf(original),
      }),
    ];
  });
  // A subquery for each text: given a join, PostgreSQL may choose to read the whole table.
  const count = sql(
    `UPDATE sessions SET originals = originals + @count, bytes = bytes + (
       SELECT coalesce(sum((SELECT octet_length(text) FROM originals o WHERE o.id = held.original)), 0) FROM session_originals held
       WHERE held.id BETWEEN sessions.id * ${IDS_PER_SESSION} + sessions.originals AND (sessions.id + 1) * ${IDS_PER_SESSION} - 1)
     WHERE ${THE_SESSION}`,
    { session, count: originals.length },
  );
  return [...texts, ...holdings, count];
}

export interface OriginalRow extends Pick<StoredOriginal, "hash" | "text" | "kind" | "message" | "at"> {
  media_type: string | null;
  call: string | null;
  name: string;
}

export const SELECT_ORIGINALS = `
  SELECT o.hash, o.text, o.media_type, held.kind, held.call, held.message, held.at, s.name
  FROM originals o JOIN session_originals held ON held.original = o.id JOIN sessions s ON s.id = held.session
  WHERE o.tenant = @tenant`;

export function originalOf({ hash, text, media_type, kind, call, message, at }: OriginalRow): StoredOriginal {
  const [tool, target]: string[] = JSON.parse(call ?? "[]");
  const mediaType = media_type ? JSON.parse(media_type) : undefined;
  return { hash, text: JSON.parse(text), mediaType, kind, tool, target, message, at };
}

const foundIn = ([row]: OriginalRow[]): FoundOriginal | undefined =>
  row && { ...originalOf(row), sessionId: JSON.parse(row.name) };

export async function readOriginals(tenant: Tenant, ids: number[]): Promise<(FoundOriginal | undefined)[]> {
  const found = await tenant.read(ids.map((id) => sql<OriginalRow>(`${SELECT_ORIGINALS} AND held.id = @id`, { id })));
  return found.map(foundIn);
}

export async function findOriginal(tenant: Tenant, prefix: string): Promise<FoundOriginal | undefined> {
  const query = `${SELECT_ORIGINALS} AND o.hash >= @prefix AND o.hash < @past ORDER BY o.hash, s.renamed, s.id LIMIT 1`;
  return foundIn(await tenant.all(sql<OriginalRow>(query, { prefix, past: `${prefix}g` })));
}
