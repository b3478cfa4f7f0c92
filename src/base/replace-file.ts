import { randomUUID } from "node:crypto";
import {
  accessSync,
  appendFileSync,
  constants,
  existsSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { writeFileSync as writeAtomically } from "atomically";
import { errorCode } from "./errors.ts";
import { followLinks } from "./links.ts";

// The libraries behind this and `withLocks` end the process on a signal, so a proxy must not import either.
// Node ignores this signal, so that a write past a limit on sizes fails like any other, and that stays so.
process.on("SIGXFSZ", () => {});

const DRAFT = ".leantail-draft-";

/** Removes what a write of this file left when it failed or was killed. The caller has the file's lock. */
export function removeDrafts(path: string): void {
  const file = followLinks(path);
  for (const name of existsSync(dirname(file)) ? readdirSync(dirname(file)) : [])
    if (name.startsWith(basename(file) + DRAFT)) rmSync(join(dirname(file), name), { force: true });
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
    // The library takes a short write for a whole one, and a disk that fills up gives just that. So the draft is filled here.
    writeAtomically(file, undefined, {
      mode: exists ? undefined : 0o600,
      tmpCreate: () => file + DRAFT + randomUUID().slice(0, 8),
      tmpCreated: (draft) => writeFileSync(draft, text),
    });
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
