import { existsSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { installationPath, makeHome } from "../../base/config/home.ts";
import { refuse } from "../../base/errors.ts";
import { followLinks } from "../../base/links.ts";
import { removeDrafts, replaceFile } from "../../base/replace-file.ts";
import { isLocked, withLocks } from "../../base/with-locks.ts";
import { type Installation, readInstallation, sparePath } from "../service/installation.ts";
import { type Change, inFile, isSameFile, readText, removeEmptyFolders, type Text } from "./file-changes.ts";
import type { Write } from "./redo-changes.ts";

/** What an install or an uninstall will do. Nothing is written until it is carried out. */
export interface Plan {
  /** The record on which it was made, and the one that it leaves. */
  known: Installation<Change> | undefined;
  installation: Installation<Change>;
  writes: Write[];
  /** The changes that are taken back. */
  undone: Change[];
  notes: string[];
}

const TRIES = 20;

/**
 * The one way in which an agent's files are written. An open agent or another install may have changed something since
 * the plan was made, and then it is made again. Returns the plan that was carried out.
 */
export async function carryOut(first: Plan, planAgain: () => Plan | Promise<Plan>): Promise<Plan> {
  makeHome();
  for (let [plan, tries] = [first, 1]; tries <= TRIES; plan = await planAgain(), tries++)
    if (await withLocks([installationPath()], () => writeIfCurrent(plan))) return plan;
  throw refuse("the files keep changing, so nothing was written; close the agent, and run this again");
}

async function writeIfCurrent({ known, installation, writes, undone }: Plan): Promise<boolean> {
  if (!isDeepStrictEqual(readInstallation(), known)) return false;
  const changes = [...undone, ...Object.values(installation.agents).flatMap(({ files }) => files)];
  // A run that was killed may have left a lock and a draft beside a file that needs no write now.
  const files = [...writes, ...undone.filter(({ file }) => isLocked(file))].map(({ file }) => file);
  try {
    if (writes.length) writeRecord(withBoth(known, installation));
    const isCurrent = await withLocks(files, () => {
      if (!writes.every(isUnwritten)) return false;
      writeAll(orderWrites(writes, changes));
      return true;
    });
    removeEmptyFolders(changes);
    writeRecord(isCurrent ? installation : known);
    return isCurrent;
  } catch (error) {
    attempt(() => {
      removeEmptyFolders(changes);
      if (writes.every(isUnwritten)) writeRecord(known);
    });
    throw error;
  }
}

const isUnwritten = ({ file, before }: Write) => inFile(file, () => readText(file)) === before;

/** For a step that may fail, as the record has what it takes to undo either state of each file. */
function attempt(work: () => void): void {
  try {
    work();
  } catch {}
}

function writeText(file: string, text: Text): void {
  if (text === undefined) for (const path of [followLinks(file), file]) rmSync(path, { force: true });
  else replaceFile(file, text);
}

/** The agent must work after each write. Its settings depend on leantail's own files, so those come first and go last. */
function orderWrites(writes: Write[], changes: Change[]): Write[] {
  const isOwn = (file: string) => changes.some((change) => "content" in change && isSameFile(change.file, file));
  const rank = ({ file, after }: Write) => (isOwn(file) ? (after === undefined ? 1 : -1) : 0);
  return writes.toSorted((a, b) => rank(a) - rank(b));
}

/** Writes all the files, or none. */
function writeAll([write, ...rest]: Write[]): void {
  if (!write) return;
  inFile(write.file, () => writeText(write.file, write.after));
  try {
    writeAll(rest);
  } catch (error) {
    // A file that could not be put back may depend on this one.
    attempt(() => rest.every(isUnwritten) && writeText(write.file, write.before));
    throw error;
  }
}

/** The record while files are written. It has the old changes and the new, so that a kill at any point can be undone. */
function withBoth(known: Installation<Change> | undefined, next: Installation<Change>): Installation<Change> {
  const agents = { ...known?.agents };
  for (const [id, profile] of Object.entries(next.agents)) {
    const { files: earlier = [], writtenFor } = agents[id] ?? {};
    agents[id] = { ...profile, writtenFor, files: [...new Set([...profile.files, ...earlier])] };
  }
  return { ...next, agents };
}

function writeRecord(installation: Installation | undefined): void {
  const [file, text] = [installationPath(), installation && JSON.stringify(installation, null, 2)];
  const isNeeded = Object.keys(installation?.agents ?? {}).length > 0;
  if (!isNeeded) keepSpare(undefined);
  inFile(file, () => writeText(file, text));
  if (isNeeded) keepSpare(text);
}

/** An install does without the spare where it cannot be written, as in a home folder that is read-only. */
function keepSpare(text: Text): void {
  const file = sparePath();
  if (!text && !existsSync(dirname(file))) return;
  attempt(() => writeText(file, text));
  attempt(() => {
    removeDrafts(file);
    removeEmptyFolders([{ file, folder: join(homedir(), ".local") }]);
  });
}
