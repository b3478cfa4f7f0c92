import type Sqlite from "better-sqlite3";
import { errorMessage, unavailable } from "../../base/errors.ts";
import { asObject } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";

export type Driver = typeof Sqlite;

/** The package is optional and is loaded on first use, so an app on PostgreSQL needs neither it nor its binary. */
export async function loadDriver(): Promise<Driver> {
  try {
    const { default: Driver } = await import("better-sqlite3");
    // The binary is loaded by the first connection.
    new Driver(":memory:").close();
    return Driver;
  } catch (error) {
    // To install a package that is there already does not fetch its binary.
    const command = asObject(error).code === "ERR_MODULE_NOT_FOUND" ? "install" : "rebuild";
    const remedy = `run "npm ${command} better-sqlite3" with install scripts allowed, and with -g if leantail is global; or use a postgres:// URL`;
    throw unavailable(`cannot use the store without SQLite: ${oneLine(errorMessage(error), 200)} (${remedy})`, error);
  }
}

export const sqliteError = (message: string, code: string): Error => Object.assign(new Error(message), { code });
