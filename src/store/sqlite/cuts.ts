import { deflateSync, inflateSync } from "node:zlib";
import type { Cut, Edits } from "../../policy/cut.ts";
import type { Commit } from "../store.ts";
import type { Connection } from "./connection.ts";

/** A cut's row holds only what it adds to the cut that it extends, so each text is stored once. */
export function writeCut(db: Connection, { id, compaction, edits, extends: base }: NonNullable<Commit["cut"]>): void {
  const own: Edits = base ? { edits: edits.slice(base.edits.length) } : { compaction, edits };
  db.run("INSERT OR IGNORE INTO cuts (tenant, id, extends, body) VALUES (@tenant, @id, @base, @body)", {
    id,
    base: base?.id,
    body: deflateSync(JSON.stringify(own)),
  });
}

export function readCut(db: Connection, id: string): Cut | undefined {
  const chain: Edits[] = [];
  for (let next: string | null = id; next !== null; ) {
    const row: { extends: string | null; body: Buffer } | undefined = db.get(
      "SELECT extends, body FROM cuts WHERE tenant = @tenant AND id = @id",
      { id: next },
    );
    if (!row) return undefined;
    chain.push(JSON.parse(inflateSync(row.body).toString()));
    next = row.extends;
  }
  chain.reverse();
  return { id, compaction: chain[0]?.compaction, edits: chain.flatMap(({ edits }) => edits) };
}
