import { closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { LeantailError, messageOf } from "../../util/errors.ts";
import { migrate } from "./migrations.ts";

// SQLite's own wait for a lock would block the event loop, so the waiting is done here, for about two seconds.
const BUSY_RETRIES = 40;
const BUSY_PAUSE_MS = 50;

type Values = Record<string, string | number | bigint | Buffer | null | undefined>;

/** A database as one tenant sees it. Every statement may use `@tenant`. */
export class Connection {
  readonly #db: Database.Database;
  readonly #tenant: string;
  readonly #statements = new Map<string, Database.Statement>();

  private constructor(db: Database.Database, tenant: string) {
    this.#db = db;
    this.#tenant = tenant;
  }

  static async open(path: string, tenant: string): Promise<Connection> {
    let db: Database.Database;
    try {
      if (path !== ":memory:") {
        // It holds everything that the agent ever read, so only its owner may.
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        createPrivately(path);
      }
      db = new Database(path, { timeout: 0 });
    } catch (error) {
      throw unavailable(path, error);
    }
    const connection = new Connection(db, tenant);
    try {
      await connection.#whenFree(() => {
        migrate(db);
        db.pragma("synchronous = NORMAL");
      });
    } catch (error) {
      db.close();
      throw error;
    }
    return connection;
  }

  read<T>(work: () => T): Promise<T> {
    return this.#whenFree(() => this.#db.transaction(work).deferred());
  }

  write<T>(work: () => T): Promise<T> {
    return this.#whenFree(() => this.#db.transaction(work).immediate());
  }

  /** Runs pragmas that cannot stand in a transaction. */
  maintain(...pragmas: string[]): Promise<void> {
    return this.#whenFree(() => {
      for (const pragma of pragmas) this.#db.pragma(pragma);
    });
  }

  get<Row>(sql: string, values: Values = {}): Row | undefined {
    return this.#prepare(sql).get({ ...values, tenant: this.#tenant }) as Row | undefined;
  }

  all<Row>(sql: string, values: Values = {}): Row[] {
    return this.#prepare(sql).all({ ...values, tenant: this.#tenant }) as Row[];
  }

  run(sql: string, values: Values = {}): Database.RunResult {
    return this.#prepare(sql).run({ ...values, tenant: this.#tenant });
  }

  close(): void {
    this.#db.close();
  }

  #prepare(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  async #whenFree<T>(work: () => T): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      if (!this.#db.open) throw new LeantailError("invalid_input", "this leantail instance is closed");
      try {
        return work();
      } catch (error) {
        if (!(error instanceof Database.SqliteError)) throw error;
        if (!error.code.startsWith("SQLITE_BUSY") || attempt === BUSY_RETRIES) throw unavailable(this.#db.name, error);
      }
      await sleep(BUSY_PAUSE_MS);
    }
  }
}

// Closing any descriptor of a file drops this process's locks on it, so a file that exists is never opened here.
function createPrivately(path: string): void {
  try {
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

function unavailable(path: string, cause: unknown): LeantailError {
  return new LeantailError("store_unavailable", `cannot use the store ${path}: ${messageOf(cause)}`, { cause });
}
