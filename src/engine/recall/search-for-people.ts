import type { Store } from "../../store/store.ts";
import { ownersReach } from "../reach/reach.ts";
import { lackedBy } from "./match-query.ts";
import { type SearchHit, type SearchOptions, search } from "./search.ts";

export interface JudgedHit extends SearchHit {
  /** The words and literals of the query that it does not hold. With any, it is only a near hit. */
  lacks: string[];
}

/** A search that tells full hits from near ones, and gives the full ones first. */
export async function searchForPeople(store: Store, options: SearchOptions): Promise<JudgedHit[]> {
  const judged = (await search(store, ownersReach(options.sessionId), options)).map((hit) => ({
    ...hit,
    lacks: lackedBy([hit.tool, hit.target, hit.snippet].join("\n"), options.query),
  }));
  return judged.sort((a, b) => Number(a.lacks.length > 0) - Number(b.lacks.length > 0));
}
