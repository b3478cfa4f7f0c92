import { callbackify } from "node:util";
import type { Client, Pool } from "pg";
import { deadline, Silence } from "./deadline.ts";
import { readAsPsql } from "./read-as-psql.ts";

const CONNECT_MS = 3000;

export async function createPool(connectionString: string, max: number): Promise<Pool> {
  // Loaded on first use, as most people never need it.
  const { default: pg } = await import("pg");

  // The pool's own timeout will not do: it also runs while all connections are taken, and while this thread is busy.
  class ClientWithDeadline extends pg.Client {
    override connect(): Promise<Client>;
    override connect(callback: (error: Error) => void): void;
    override connect(callback?: (error: Error) => void): Promise<Client> | undefined {
      const limit = deadline(CONNECT_MS, () => this.connection.stream.destroy(new Silence("it does not answer")));
      const connected = super.connect().finally(limit.cancel);
      if (!callback) return connected;
      callbackify(() => connected)(callback);
      return undefined;
    }
  }

  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    Client: ClientWithDeadline,
    connectionString: readAsPsql(connectionString),
    types,
    max,
    pipeline: true,
    keepAlive: true,
    allowExitOnIdle: true,
    fallback_application_name: "leantail",
  });
  // A connection that breaks fails its own queries, and leaves the pool.
  return pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}
