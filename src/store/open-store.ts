import { LeantailError } from "../util/errors.ts";
import { rememberCuts } from "./remember-cuts.ts";
import { openSqliteStore } from "./sqlite/sqlite-store.ts";
import type { Store } from "./store.ts";

const DEFAULT_TENANT = "default";

/** `location` is a file path or `":memory:"`. */
export async function openStore(location: string, tenant = DEFAULT_TENANT): Promise<Store> {
  // The rest of a URL may hold a password, so only its scheme is named.
  const scheme = /^([a-z][a-z\d+]+):\/\//i.exec(location)?.[1];
  if (scheme || !location) {
    const given = scheme ? `a ${scheme}:// URL` : "an empty string";
    throw new LeantailError("invalid_input", `store must be a file path or ":memory:", not ${given}`);
  }
  return rememberCuts(await openSqliteStore(location, tenant));
}
