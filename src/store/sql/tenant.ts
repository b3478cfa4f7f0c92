import { hashText } from "../../core/transcript/hash.ts";
import type { Database, Dialect, Rows, Statement } from "./database.ts";

// Text from users is stored as JSON, and looked up by its hash. Both carry the NULs, the lone surrogates and the lengths
// that a database would refuse.
export const toText = (value: unknown): string => JSON.stringify(value);
export const toKey = hashText;
export const toUserKey = (user: string | undefined): string => (user === undefined ? "" : `/${toKey(user)}`);

/** The row of the session whose key is `@session`, and its id. */
export const THE_SESSION = "sessions.tenant = @tenant AND sessions.key = @session";
export const SESSION_ID = `(SELECT sessions.id FROM sessions WHERE ${THE_SESSION})`;
/** What the session's records have for their tenant. Each end user has records of their own, as two may send one history. */
export const RECORDS_TENANT = `(SELECT sessions.tenant || end_user FROM sessions WHERE ${THE_SESSION})`;

// Each session's originals and passages have ids in ranges of their own, so a search reads only that slice of the index.
// The schema holds a session to them.
export const ORIGINAL_IDS = 2 ** 24;
export const PASSAGE_IDS = 2 ** 26;

/** That an id lies in the range of the session `@session`. */
export const inTheSession = (ids: number): string =>
  `BETWEEN ${SESSION_ID} * ${ids} AND (${SESSION_ID} + 1) * ${ids} - 1`;

/** Limits a query to the sessions whose keys are in `@keys`, where any are named. */
export const amongSessions = (dialect: Dialect, table: string, sessionIds: string[] | undefined): string =>
  sessionIds ? `AND ${table}.key IN (SELECT given.value FROM ${dialect.list("@keys").table})` : "";

type Bound<Call> = Call extends (tenant: Tenant, ...given: infer Given) => infer Result
  ? (...given: Given) => Result
  : never;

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

  bind<Calls extends Record<string, (tenant: Tenant, ...given: never) => unknown>>(calls: Calls) {
    const bound = Object.entries(calls).map(([name, call]) => [name, (...given: never) => call(this, ...given)]);
    return Object.fromEntries(bound) as { [Name in keyof Calls]: Bound<Calls[Name]> };
  }

  #own(batch: readonly Statement[]): Statement[] {
    return batch.map((statement) => ({ ...statement, values: { ...statement.values, tenant: this.#name } }));
  }
}
