import { hashText } from "../../transcript/hash.ts";
import type { Database, Dialect, Rows, Statement } from "./database.ts";

// Text from users is stored as JSON, and looked up by its hash. Both carry the NULs, the lone surrogates and the lengths
// that a database would refuse.
export const toText = (value: unknown): string => JSON.stringify(value);
export const toKey = hashText;

/** The row of the session whose key is `@session`, and its id. */
export const THE_SESSION = "sessions.tenant = @tenant AND sessions.key = @session";
export const SESSION_ID = `(SELECT sessions.id FROM sessions WHERE ${THE_SESSION})`;

/** A database as one tenant sees it. Every statement may use `@tenant`. */
export class Tenant {
  readonly database: Database;
  readonly dialect: Dialect;
  readonly #name: string;

  constructor(database: Database, name: string) {
    this.database = database;
    this.dialect = database.dialect;
    this.#name = name;
  }

  async read<const Batch extends readonly Statement[]>(batch: Batch): Promise<Rows<Batch>> {
    return (await this.database.read(this.#own(batch))) as Rows<Batch>;
  }

  async all<Row>(statement: Statement<Row>): Promise<Row[]> {
    return (await this.read([statement]))[0] as Row[];
  }

  /** `about` has the keys of the sessions and nodes that it writes to. Without it, the write has the tenant to itself. */
  write(batch: Statement[], about?: string[]): Promise<boolean> {
    const locks = about
      ? { shared: [this.#name], exclusive: about.map((key) => `${this.#name} ${key}`) }
      : { exclusive: [this.#name] };
    return this.database.write(this.#own(batch), locks);
  }

  #own(batch: readonly Statement[]): Statement[] {
    return batch.map((statement) => ({ ...statement, values: { ...statement.values, tenant: this.#name } }));
  }
}
