import { existsSync, lstatSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { lock } from "proper-lockfile";
import { errorCode, errorMessage, LeantailError } from "./errors.ts";
import { followLinks } from "./links.ts";
import { removeDrafts } from "./replace-file.ts";

/** It outlasts the ten seconds after which the lock of a process that was killed counts as stale. */
const WAITING = { retries: 300, factor: 1, minTimeout: 50, maxTimeout: 100, randomize: true };

/** A lock is a folder beside the file, which other programs' locks respect too. One that keeps a file of that name has another kind. */
function lockPathOf(file: string): string {
  const isTaken = lstatSync(`${file}.lock`, { throwIfNoEntry: false })?.isFile();
  return `${file}${isTaken ? ".leantail" : ""}.lock`;
}

async function take(file: string): Promise<() => Promise<void>> {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const options = { realpath: false, lockfilePath: lockPathOf(file), onCompromised() {} };
    // The library would wait out any fault, a full disk too.
    return await lock(file, options).catch((error: unknown) => {
      if (errorCode(error) !== "ELOCKED") throw error;
      return lock(file, { ...options, retries: WAITING });
    });
  } catch (cause) {
    const why = errorCode(cause) === "ELOCKED" ? "another program has it locked; try again" : errorMessage(cause);
    throw new LeantailError("invalid_config", `${file} was left alone: ${why}`, { cause });
  }
}

/** Another program may know a link by either name. */
const namesOf = (file: string) => [join(followLinks(dirname(file)), basename(file)), followLinks(file)];

export const isLocked = (file: string): boolean => namesOf(file).some((name) => existsSync(lockPathOf(name)));

/** Reads and writes files while no other process does. Their folders are made if need be. */
export async function withLocks<T>(files: string[], work: () => T | Promise<T>): Promise<T> {
  const held: { file: string; release(): Promise<void> }[] = [];
  try {
    // Every process takes them in one order, so that no two wait for each other.
    for (const file of [...new Set(files.flatMap(namesOf))].sort()) held.push({ file, release: await take(file) });
    return await work();
  } finally {
    await Promise.allSettled(held.map(async ({ file }) => removeDrafts(file)));
    await Promise.allSettled(held.map(({ release }) => release()));
  }
}
