import { existsSync, statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { Asked } from "../../engine/handover/prepare-handover.ts";

/** An agent may log a call just before the file is written. */
const SETTLING_MS = 2000;

/** Compares files by the time of their last change. It opens none. */
export const checkFilesOf: NonNullable<Asked["checkFilesOf"]> = ({ folder, endedAt }) => {
  if (!folder || !isAbsolute(folder) || !existsSync(folder)) return undefined;
  return (path) => {
    try {
      const found = statSync(resolve(folder, path), { throwIfNoEntry: false });
      // A command may have run in any folder, so a relative name that is missing from this one proves nothing.
      if (!found) return isAbsolute(path) && !/[*?{$]/.test(path) ? "gone" : undefined;
      return found.mtimeMs > endedAt + SETTLING_MS ? "changed" : "same";
    } catch {
      return undefined;
    }
  };
};
