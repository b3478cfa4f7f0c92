import { chmodSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { refuse } from "../../base/errors.ts";
import { HANDOVER_OPENING } from "../../core/handover/write-handover.ts";

const OWNER_ONLY = 0o600;
/** No hand-over is nearly this large. */
const MOST_BYTES = 2 ** 20;

/** Throws if the file holds anything but an earlier hand-over. A project is full of Markdown that its people wrote. */
export function checkReplaceable(file: string): void {
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found?.isFile() || !found.size) return;
  if (found.size > MOST_BYTES || !readFileSync(file, "utf8").trimStart().startsWith(HANDOVER_OPENING))
    throw refuse(`--out would overwrite ${file}, which is no hand-over; name another file`);
}

export function writePrivately(file: string, text: string): void {
  // The mode of a write holds only for a new file.
  if (statSync(file, { throwIfNoEntry: false })?.isFile()) chmodSync(file, OWNER_ONLY);
  writeFileSync(file, text, { mode: OWNER_ONLY });
}
