import type { Config } from "../base/config/schema.ts";
import { refuse } from "../base/errors.ts";
import { finishForgetting } from "./finish-forgetting.ts";
import { indexInBackground } from "./index-in-background.ts";
import { postgresDatabase } from "./postgres/postgres-database.ts";
import { type OnFault, reportFaults } from "./report-faults.ts";
import { verifyRows, withMending } from "./sql/damage.ts";
import { type Database, sql } from "./sql/database.ts";
import { expire } from "./sql/expire.ts";
import { sqlStore } from "./sql/sql-store.ts";
import { sqliteDatabase } from "./sqlite/sqlite-database.ts";
import { type StoreWithMemory, withMemory } from "./with-memory.ts";

/** A single user's. */
export const DEFAULT_TENANT = "default";

/** Every tenant's store, in one database. */
export type Stores = ReturnType<typeof storesAt>;

const isPostgresUrl = (location: string) => /^postgres(ql)?:\/\//i.test(location);
export const isFile = (location: string): boolean => location !== ":memory:" && !isPostgresUrl(location);

export function databaseAt(location: string, warn: (message: string) => void, connections?: number): Database {
  checkLocation(location);
  return isPostgresUrl(location) ? postgresDatabase(location, connections) : sqliteDatabase(location, warn);
}

export function checkLocation(location: string): void {
  if (isPostgresUrl(location)) return;
  // The rest of a URL may hold a password, so only its scheme is named.
  const scheme = /^\s*([a-z][a-z\d+:]+):\/\//i.exec(location)?.[1];
  const keywords = /\b(password|dbname|host)=/.test(location);
  if (!scheme && !keywords && location) return;
  const given = scheme ? `a ${scheme}:// URL` : keywords ? "a list of keywords" : "an empty string";
  throw refuse(`store must be a file path, ":memory:" or a postgres:// URL, not ${given}`);
}

interface StoreOptions {
  /** The most that are open to a database server. */
  connections?: number;
  /** Told of a session whose text waits for the index. With it, nothing is indexed in the background. */
  onWaiting?(sessionId: string): void;
}

/** `location` is a file path, `":memory:"` or a `postgres://` URL. */
export function storesAt(
  location: string,
  warn: (message: string) => void = () => {},
  onFault?: OnFault,
  options: StoreOptions = {},
) {
  const plain = finishForgetting(reportFaults(databaseAt(location, warn, options.connections), onFault), warn);
  const database = options.onWaiting ? { ...plain, indexSoon: options.onWaiting } : indexInBackground(plain, warn);
  const { name, size, reclaim, close } = database;
  const tenants = new Map<string, StoreWithMemory>();
  return {
    name,
    size,
    reclaim,
    verify: () => database.verify().then(() => verifyRows(database)),
    close,
    of(tenant = DEFAULT_TENANT) {
      const store =
        tenants.get(tenant) ?? withMemory(withMending(sqlStore(database, tenant, database.indexSoon), database, warn));
      tenants.set(tenant, store);
      return store;
    },
    /** Drops the cuts and hidden rounds that are kept in memory, of every tenant. */
    clearMemory() {
      for (const store of tenants.values()) store.clearMemory();
    },
    /** The tenants that have a session. */
    async tenants() {
      const [rows] = await database.read([sql("SELECT DISTINCT tenant FROM sessions")]);
      return (rows as { tenant: string }[]).map(({ tenant }) => tenant).sort();
    },
    /** Connects now, and rejects if it cannot. Otherwise the first use does, and each one after a fault. */
    open: async () => void (await database.read([])),
    expire: (retention: Config["retention"], now = Date.now(), isTimeUp?: () => boolean) =>
      expire(database, retention, now, isTimeUp),
  };
}

export async function openStore(location: string, tenant?: string): Promise<StoreWithMemory> {
  const stores = storesAt(location);
  await openOrClose(stores);
  return stores.of(tenant);
}

export async function openOrClose(stores: Pick<Stores, "open" | "close">): Promise<void> {
  try {
    await stores.open();
  } catch (error) {
    await stores.close();
    throw error;
  }
}
