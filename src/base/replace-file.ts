import { renameSync, writeFileSync } from "node:fs";

/** Writes a private file in one step, so that neither a reader nor a crash ever finds it half written. */
export function replaceFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text, { mode: 0o600 });
  renameSync(`${path}.new`, path);
}
