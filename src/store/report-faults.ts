import { isUnavailable } from "../base/errors.ts";
import type { Database } from "./sql/database.ts";

export type OnFault = (event: { type: "store_error"; operation: "read" | "write" }) => void;

/** The same database, which tells of each read and write that it fails. */
export function reportFaults(database: Database, onFault: OnFault | undefined): Database {
  const report = (operation: "read" | "write") => (error: unknown) => {
    if (isUnavailable(error)) onFault?.({ type: "store_error", operation });
    throw error;
  };
  return {
    ...database,
    read: (batch) => database.read(batch).catch(report("read")),
    write: (batch, locks) => database.write(batch, locks).catch(report("write")),
  };
}
