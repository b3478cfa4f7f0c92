import { chmodSync, closeSync, mkdirSync, openSync, type Stats, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type Sqlite from "better-sqlite3";
import { home, makeHome } from "../../base/config/home.ts";
import { errorCode, errorMessage, LeantailError, refuse, unavailable } from "../../base/errors.ts";
import { type Driver, loadDriver } from "./driver.ts";
import { migrate } from "./migrations.ts";
import { markEachDeletion } from "./reclaim.ts";

const IN_MEMORY = ":memory:";

const DAMAGED = /^SQLITE_(CORRUPT|NOTADB)/;
const REMEDIES: [RegExp, string][] = [
  [/^SQLITE_(BUSY|LOCKED)/, "end the other program that is writing to it"],
  [/^(SQLITE_(FULL|IOERR)|ENOSPC|EDQUOT)/, "free some space on its disk, or lower retention.max_mb"],
  [/^(SQLITE_(READONLY|CANTOPEN|PERM)|EACCES|EPERM|EROFS)/, "make it and its folder writable for this user"],
  [DAMAGED, "it is left as it is; move it aside, with its -wal and -shm files, and a new one is made"],
];

const fingerprintFile = (stats: Stats | undefined) => `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;

/** Statements and the transaction wrapper are made once for each connection, as making them takes longer than most queries. */
interface Connection {
  prepare(sql: string): Sqlite.Statement;
  transaction: Sqlite.Transaction<(work: () => unknown) => unknown>;
}

/** The connection to a store's file. It follows the path, so a file that is deleted, replaced or mended needs no restart. */
export class StoreFile {
  readonly #path: string;
  readonly #warn: (message: string) => void;
  #open?: Connection & { db: Sqlite.Database; inode?: number };
  /** A damaged file is left alone until someone changes it. */
  #damage?: { version: string; error: unknown };
  #closed = false;
  #driver?: Driver;

  constructor(path: string, warn: (message: string) => void) {
    this.#path = path;
    this.#warn = warn;
  }

  async use<T>(work: (db: Sqlite.Database, connection: Connection) => T): Promise<T> {
    this.#driver ??= await loadDriver();
    if (this.#closed) throw refuse("this leantail instance is closed");
    const stats = this.#stats();
    if (this.#damage?.version === fingerprintFile(stats)) throw this.#damage.error;
    if (this.#open && this.#open.inode !== stats?.ino) {
      this.#warn(
        `the store ${this.#path} was deleted or replaced; running sessions are stored again as they go on, and the rest can come back only by "leantail import"`,
      );
      this.#disconnect();
    }
    try {
      this.#open ??= this.#connect(this.#driver);
      return work(this.#open.db, this.#open);
    } catch (error) {
      if (DAMAGED.test(errorCode(error))) this.#abandon(error);
      // A connection that was opened read-only stays so.
      else if (errorCode(error).startsWith("SQLITE_READONLY")) this.#disconnect();
      throw error;
    }
  }

  /** A fault of the file, as an error that says what to do. */
  explain(error: unknown): unknown {
    if (error instanceof LeantailError || !/^(SQLITE_|E[A-Z]+$)/.test(errorCode(error))) return error;
    const remedy = REMEDIES.find(([code]) => code.test(errorCode(error)))?.[1] ?? 'run "leantail doctor"';
    const message = `cannot use the store ${this.#path}: ${errorMessage(error)} (${remedy})`;
    return unavailable(message, error);
  }

  close(): void {
    this.#closed = true;
    this.#disconnect();
  }

  #stats(): Stats | undefined {
    return this.#path === IN_MEMORY ? undefined : statSync(this.#path, { throwIfNoEntry: false });
  }

  #connect(Driver: Driver) {
    if (this.#path !== IN_MEMORY && !this.#stats()?.size) createPrivately(this.#path);
    // SQLite's own wait for a lock would block the event loop.
    const db = new Driver(this.#path, { timeout: 0 });
    try {
      // A migration may drop a table that holds text.
      db.pragma("secure_delete = ON");
      migrate(db);
      db.pragma("synchronous = NORMAL");
      markEachDeletion(db);
    } catch (error) {
      this.#closeWithoutWriting(db);
      throw error;
    }
    const statements = new Map<string, Sqlite.Statement>();
    return {
      db,
      inode: this.#stats()?.ino,
      prepare: (sql: string) =>
        statements.get(sql) ?? (statements.set(sql, db.prepare(sql)).get(sql) as Sqlite.Statement),
      transaction: db.transaction((work: () => unknown) => work()),
    };
  }

  #disconnect(): void {
    this.#open?.db.close();
    this.#open = undefined;
  }

  #abandon(error: unknown): void {
    if (this.#open) this.#closeWithoutWriting(this.#open.db);
    this.#open = undefined;
    this.#damage = { version: fingerprintFile(this.#stats()), error };
  }

  /** The last connection to close writes the log into the file, unless it is a read-only one. */
  #closeWithoutWriting(db: Sqlite.Database): void {
    let last: Sqlite.Database | undefined;
    try {
      last = this.#driver && new this.#driver(this.#path, { readonly: true, timeout: 0 });
      last?.pragma("schema_version");
    } catch {
      // It has done its part, or the file has no log.
    }
    db.close();
    last?.close();
  }
}

/** It holds everything that the agent ever read, so only its owner may. SQLite gives its other files the same mode. */
function createPrivately(path: string): void {
  if (resolve(dirname(path)) === resolve(home())) makeHome();
  else mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    // Closing any descriptor of a file drops this process's locks on it, so a file that exists is never opened here.
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
    chmodSync(path, 0o600);
  }
}
