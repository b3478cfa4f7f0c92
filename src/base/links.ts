import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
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

/** A folder's real name, or its full one where it cannot be reached. */
export function toRealPath(folder: string): string {
  try {
    return realpathSync.native(folder);
  } catch {
    return resolve(folder);
  }
}
