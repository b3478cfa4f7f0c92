import { createRequire } from "node:module";
import type Sqlite from "better-sqlite3";
import { errorCode, errorMessage, unavailable } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";

export type Driver = typeof Sqlite;

const isMissing = (error: unknown) => errorCode(error).endsWith("MODULE_NOT_FOUND");

/** Only `require` looks in `NODE_PATH`, which is where a Lambda's layers put a native package. */
function findInNodePath(error: unknown): { default: Driver } {
  if (!isMissing(error)) throw error;
  return { default: createRequire(process.execPath)("better-sqlite3") };
}

/** The package is optional and is loaded on first use, so an app on PostgreSQL needs neither it nor its binary. */
export async function loadDriver(): Promise<Driver> {
  try {
    const { default: Driver } = await import("better-sqlite3").catch(findInNodePath);
    // The binary is loaded by the first connection.
    new Driver(":memory:").close();
    return Driver;
  } catch (error) {
    // To install a package that is there already does not fetch its binary.
    const command = isMissing(error) ? "install" : "rebuild";
    const remedy = `run "npm ${command} better-sqlite3" with install scripts allowed, and with -g if leantail is global; or use a postgres:// URL`;
    throw unavailable(`cannot use the store without SQLite: ${oneLine(errorMessage(error), 200)} (${remedy})`, error);
  }
}

export const sqliteError = (message: string, code: string): Error => Object.assign(new Error(message), { code });
