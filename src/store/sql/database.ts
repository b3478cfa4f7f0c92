export type Values = Record<string, string | number | Buffer | null | undefined>;

/** SQL that both databases take. Its parameters are named: `@name`. */
export interface Statement<Row = unknown> {
  sql: string;
  values: Values;
  /** In a write: if this query gives a row, nothing is written. Such queries come first in their batch. */
  forbids?: boolean;
  /** It only adds a row of `originals` with `@text`, if that is missing. So it may also run ahead of its batch. */
  storesText?: boolean;
  /** Never set. It carries the type of the rows. */
  row?: Row;
}

export type Rows<Batch extends readonly Statement[]> = {
  [Index in keyof Batch]: Batch[Index] extends Statement<infer Row> ? Row[] : never;
};

/** What a write keeps other writers from. SQLite has one writer at a time, and needs none. */
export interface Locks {
  shared?: string[];
  exclusive: string[];
}

/** The pieces of SQL in which the databases differ. */
export interface Dialect {
  /** A parameter that is a JSON list of strings as the table `given`, with the column `value`, and the clause that keeps their order. */
  list(parameter: string): { table: string; inOrder: string };
  /** A parameter that is a JSON list of lists as the table `given`. `given.value ->> 0` is the first field of a row. */
  rows(parameter: string): string;
  /** The test that a value is among those that a query gives, in a form that looks each one up in an index. */
  among(query: string): string;
  /** The statement that has these passages leave the search index, now or by the next `reclaim`. `range` tests their ids. */
  unindexPassages(range: string): string;
  /** Terms that are parted by spaces, as a search index holds them. */
  terms(text: string): string;
  /** That a row of `passage_search` holds all of `@terms`, and the order that has its newest rows first. */
  hasTerms: string;
  newestFirst: string;
  /** The operator that matches a pattern in any case of ASCII letters. */
  like: string;
}

/** A database server or file. It connects when first used, and again after a fault. Each batch is one transaction. */
export interface Database {
  dialect: Dialect;
  /** For messages. It holds no password. */
  name: string;
  read(batch: Statement[]): Promise<unknown[][]>;
  /** False where a statement forbade it. */
  write(batch: Statement[], locks: Locks): Promise<boolean>;
  /** About how many bytes its data takes. */
  size(): Promise<number>;
  /**
   * Takes what was deleted out of the index, and gives its space back, where the database does not do so itself. `rest`
   * is awaited after each step, and told how long that took.
   */
  reclaim(rest?: (ms: number) => Promise<void>): Promise<void>;
  /** Something was deleted, and the `reclaim` after it did not reach its end. */
  isReclaimDue(): Promise<boolean>;
  /** Rejects where the data is damaged, or cannot be written. It may read all of it. */
  verify(): Promise<void>;
  close(): Promise<void>;
}

export const sql = <Row = unknown>(text: string, values: Values = {}): Statement<Row> => ({ sql: text, values });
export const forbid = (text: string, values: Values): Statement => ({ sql: text, values, forbids: true });
