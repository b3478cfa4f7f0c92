import {
  accessSync,
  appendFileSync,
  constants,
  existsSync,
  lstatSync,
  readlinkSync,
  realpathSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { errorCode } from "./errors.ts";

export const isLink = (path: string): boolean => Boolean(lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());

/** Where a path leads once its links are followed, whether or not anything is there yet. */
export function followLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (errorCode(error) !== "ENOENT" || dirname(path) === path) throw error;
    const folder = followLinks(dirname(path));
    return isLink(path) ? followLinks(resolve(folder, readlinkSync(path))) : join(folder, basename(path));
  }
}

/**
 * Writes a file in one step, so that no reader, crash or full disk finds it half written. It keeps its mode, its owner
 * and its links. A new file is private.
 */
export function replaceFile(path: string, text: string): void {
  const file = followLinks(path);
  const exists = existsSync(file);
  // A rename would get past a file that its owner has made read-only.
  if (exists) accessSync(file, constants.W_OK);
  if (exists && statSync(file).nlink > 1) {
    overwrite(file, text);
    return;
  }
  try {
    // The library takes a short write for a whole one, and a disk that fills up gives just that. So it is handed the draft full.
    const tmpfileCreated = (draft: string) => writeFileSync(draft, text);
    writeFileAtomic.sync(file, "", { mode: exists ? undefined : 0o600, tmpfileCreated });
  } catch (error) {
    if (errorCode(error) !== "EBUSY") throw error;
    overwrite(file, text);
  }
}

/**
 * For a file that a rename would part from its hard links, or that is mounted into a container by itself. The room is
 * claimed first, with line breaks, which mean nothing at the end of a settings file.
 */
function overwrite(file: string, text: string): void {
  const [{ size }, bytes] = [statSync(file), Buffer.from(text)];
  const padding = (length: number) => Buffer.alloc(Math.max(0, length), "\n");
  try {
    appendFileSync(file, padding(bytes.length - size));
  } catch (error) {
    truncateSync(file, size);
    throw error;
  }
  writeFileSync(file, Buffer.concat([bytes, padding(size - bytes.length)]), { flag: "r+" });
  truncateSync(file, bytes.length);
}
