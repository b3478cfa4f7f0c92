import { sum } from "../../base/lists.ts";
import type { Standing, StoredOriginal } from "../rows.ts";
import type { FoundOriginal } from "../store.ts";
import { unlessDamaged } from "./damage.ts";
import { type Dialect, type Statement, sql } from "./database.ts";
import { countPassages, type PlacedPassage, placePassages, writePassages } from "./passages.ts";
import { amongSessions, ORIGINAL_IDS, SESSION_ID, type Tenant, THE_SESSION, toKey, toText } from "./tenant.ts";

/** More text than this takes too long to index in the transaction that stores it. */
const MOST_INDEXED_AT_ONCE = 500_000;

export const isMuchText = (originals: StoredOriginal[]): boolean =>
  sum(originals, ({ text, mediaType }) => (mediaType ? 0 : text.length)) > MOST_INDEXED_AT_ONCE;

const INSERT_TEXT = `INSERT INTO originals (tenant, hash, media_type, text) VALUES (@tenant, @hash, @mediaType, @text)
  ON CONFLICT DO NOTHING`;
const INSERT_HOLDING = `INSERT INTO session_originals (id, tenant, session, original, kind, call, message, at, standing)
  VALUES ((SELECT id * ${ORIGINAL_IDS} + originals + @offset FROM sessions WHERE ${THE_SESSION}), @tenant, ${SESSION_ID},
    (SELECT id FROM originals WHERE tenant = @tenant AND hash = @hash), @kind, @call, @message, @at, @standing)
  ON CONFLICT DO NOTHING`;

/** The rows that the session has gained in this batch, until its count of originals is brought up to date. */
const JUST_ADDED = `BETWEEN (SELECT id * ${ORIGINAL_IDS} + originals FROM sessions WHERE ${THE_SESSION})
  AND (${SESSION_ID} + 1) * ${ORIGINAL_IDS} - 1`;

/** With `indexLater`, or if they are much text, the originals are only put on the list of those that wait for the search index. */
export function writeOriginals(
  dialect: Dialect,
  given: StoredOriginal[],
  session: string,
  indexLater = false,
): Statement[] {
  const firsts = new Map<string, StoredOriginal>();
  for (const original of given) if (!firsts.has(original.hash)) firsts.set(original.hash, original);
  const originals = [...firsts.values()];
  // In one order for all writers, so that two which share texts cannot deadlock.
  const texts = originals
    .toSorted((a, b) => (a.hash < b.hash ? -1 : 1))
    .map(({ hash, text, mediaType }) => ({
      ...sql(INSERT_TEXT, { hash, mediaType: mediaType && toText(mediaType), text: toText(text) }),
      storesText: true,
    }));
  const holdings = originals.map(({ hash, kind, tool, target, clientsTool, message, at, standing }, offset) =>
    sql(INSERT_HOLDING, {
      session,
      offset,
      hash,
      kind,
      call: tool || target ? toText([tool ?? "", target ?? "", ...(clientsTool ? [true] : [])]) : undefined,
      message,
      at: Math.round(at),
      standing,
    }),
  );
  const indexNow = (passages: PlacedPassage[]) => [
    ...writePassages(dialect, passages, {
      idsFrom: "sessions.passages",
      placesFrom: "sessions.originals",
      values: { session },
    }),
    countPassages(session, passages.length),
  ];
  const passages =
    indexLater || isMuchText(given)
      ? [sql(`INSERT INTO to_index (id) SELECT id FROM session_originals WHERE id ${JUST_ADDED}`, { session })]
      : indexNow(originals.flatMap(placePassages));
  // A subquery for each text: given a join, PostgreSQL may choose to read the whole table.
  const count = sql(
    `UPDATE sessions SET originals = originals + @count, bytes = bytes + (
       SELECT coalesce(sum((SELECT octet_length(text) FROM originals o WHERE o.id = held.original)), 0) FROM session_originals held
       WHERE held.id BETWEEN sessions.id * ${ORIGINAL_IDS} + sessions.originals AND (sessions.id + 1) * ${ORIGINAL_IDS} - 1)
     WHERE ${THE_SESSION}`,
    { session, count: originals.length },
  );
  return [...texts, ...holdings, ...passages, count];
}

export interface OriginalRow extends Pick<StoredOriginal, "hash" | "text" | "kind" | "message" | "at"> {
  media_type: string | null;
  call: string | null;
  standing?: Standing | null;
  name: string;
}

export const SELECT_ORIGINALS = `
  SELECT o.hash, o.text, o.media_type, held.kind, held.call, held.message, held.at, held.standing, s.name
  FROM originals o JOIN session_originals held ON held.original = o.id JOIN sessions s ON s.id = held.session
  WHERE o.tenant = @tenant`;

export function toStoredOriginal(row: OriginalRow): StoredOriginal {
  const { hash, text, media_type, kind, call, message, at, standing } = row;
  const [tool, target, clientsTool]: [string?, string?, true?] = JSON.parse(call ?? "[]");
  const mediaType = media_type ? JSON.parse(media_type) : undefined;
  return {
    hash,
    text: JSON.parse(text),
    mediaType,
    kind,
    tool,
    target,
    clientsTool,
    message,
    at,
    ...(standing && { standing }),
  };
}

const foundIn = ([row]: OriginalRow[]): FoundOriginal | undefined =>
  row && { ...toStoredOriginal(row), sessionId: JSON.parse(row.name) };

/** A damaged text is passed over, so that the rest of its session can still be indexed and searched. */
export async function readOriginals(tenant: Tenant, ids: number[]): Promise<(FoundOriginal | undefined)[]> {
  const found = await tenant.read(ids.map((id) => sql<OriginalRow>(`${SELECT_ORIGINALS} AND held.id = @id`, { id })));
  return found.map((rows) => unlessDamaged(() => foundIn(rows)));
}

export async function findOriginal(
  tenant: Tenant,
  prefix: string,
  sessionIds: string[] | undefined,
): Promise<FoundOriginal | undefined> {
  const query = `${SELECT_ORIGINALS} AND o.hash >= @prefix AND o.hash < @past ${amongSessions(tenant.dialect, "s", sessionIds)}
    ORDER BY o.hash, CASE WHEN held.standing IS NULL THEN 0 ELSE 1 END, s.renamed, s.id LIMIT 1`;
  const values = { prefix, past: `${prefix}g`, keys: toText(sessionIds?.map(toKey) ?? []) };
  return foundIn(await tenant.all(sql<OriginalRow>(query, values)));
}
