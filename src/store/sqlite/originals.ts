import type { FoundOriginal, NewOriginal, OriginalKind } from "../store.ts";
import type { Connection } from "./connection.ts";

// Each session's originals have ids in a range of their own, so a search reads only that slice of the index.
const IDS_PER_SESSION = 2n ** 24n;

export function idRange(session: number): { first: bigint; last: bigint } {
  const first = BigInt(session) * IDS_PER_SESSION;
  return { first, last: first + IDS_PER_SESSION - 1n };
}

export function writeOriginals(db: Connection, session: number, originals: NewOriginal[]): void {
  const range = idRange(session);
  const latest = db.get<{ id: number }>(
    "SELECT id FROM session_originals WHERE id BETWEEN @first AND @last ORDER BY id DESC LIMIT 1",
    range,
  );
  let id = latest ? BigInt(latest.id) + 1n : range.first;
  for (const { hash, text, mediaType, kind, tool, target, message, at, terms } of originals) {
    const original =
      db.get<{ id: number }>("SELECT id FROM originals WHERE tenant = @tenant AND hash = @hash", { hash })?.id ??
      db.run("INSERT INTO originals (tenant, hash, media_type, text) VALUES (@tenant, @hash, @mediaType, @text)", {
        hash,
        mediaType,
        text: JSON.stringify(text),
      }).lastInsertRowid;
    const { changes } = db.run(
      `INSERT OR IGNORE INTO session_originals (id, tenant, session, original, kind, tool, target, message, at)
       VALUES (@id, @tenant, @session, @original, @kind, @tool, @target, @message, @at)`,
      { id, session, original, kind, tool, target, message, at },
    );
    if (changes)
      db.run("INSERT INTO search (rowid, terms) VALUES (@id, @terms)", { id: id++, terms: terms().join(" ") });
  }
}

interface Row {
  hash: string;
  text: string;
  media_type: string | null;
  kind: OriginalKind;
  tool: string | null;
  target: string | null;
  message: number;
  at: number;
  name: string;
}

const SELECT = `
  SELECT o.hash, o.text, o.media_type, held.kind, held.tool, held.target, held.message, held.at, s.name
  FROM originals o JOIN session_originals held ON held.original = o.id JOIN sessions s ON s.id = held.session
  WHERE o.tenant = @tenant`;

function fromRow(row: Row | undefined): FoundOriginal | undefined {
  return (
    row && {
      hash: row.hash,
      text: JSON.parse(row.text),
      mediaType: row.media_type ?? undefined,
      kind: row.kind,
      tool: row.tool ?? undefined,
      target: row.target ?? undefined,
      message: row.message,
      at: row.at,
      sessionId: row.name,
    }
  );
}

export function readOriginal(db: Connection, id: number): FoundOriginal | undefined {
  return fromRow(db.get<Row>(`${SELECT} AND held.id = @id`, { id }));
}

export function findOriginal(db: Connection, prefix: string): FoundOriginal | undefined {
  return fromRow(db.get<Row>(`${SELECT} AND o.hash >= @prefix AND o.hash < @prefix || 'g' LIMIT 1`, { prefix }));
}
