import { existsSync, mkdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { installationPath, makeHome } from "../../base/config/home.ts";
import { refuse } from "../../base/errors.ts";
import { replaceFile } from "../../base/replace-file.ts";
import { withLocks } from "../../base/with-locks.ts";
import { type Installation, readInstallation, sparePath } from "../service/installation.ts";
import { type Change, inFile, isSameFile, readText, removeEmptyFolders, writeText } from "./file-changes.ts";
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
export async function carryOut<P extends Plan>(first: P, planAgain: () => P | Promise<P>): Promise<P> {
  makeHome();
  for (let [plan, tries] = [first, 1]; tries <= TRIES; plan = await planAgain(), tries++)
    if (await withLocks([installationPath()], () => writeIfCurrent(plan))) return plan;
  throw refuse("the files keep changing, so nothing was written; close the agent, and run this again");
}

async function writeIfCurrent(plan: Plan): Promise<boolean> {
  const { known, installation, writes, undone } = plan;
  if (!isDeepStrictEqual(readInstallation(), known)) return false;
  const changes = [...undone, ...Object.values(installation.agents).flatMap(({ files }) => files)];
  try {
    const files = writes.map(({ file }) => file);
    return await withLocks(files, () => {
      const isCurrent = writes.every(({ file, before }) => inFile(file, () => readText(file)) === before);
      if (isCurrent) writeAll(plan, orderWrites(writes, changes));
      return isCurrent;
    });
  } finally {
    removeEmptyFolders(changes);
  }
}

/** The agent must work after each write. Its settings depend on leantail's own files, so those come first and go last. */
function orderWrites(writes: Write[], changes: Change[]): Write[] {
  const isOwn = (file: string) => changes.some((change) => "content" in change && isSameFile(change.file, file));
  const rank = ({ file, after }: Write) => (isOwn(file) ? (after === undefined ? 1 : -1) : 0);
  return writes.toSorted((a, b) => rank(a) - rank(b));
}

function writeAll({ known, installation }: Plan, writes: Write[]): void {
  const written: Write[] = [];
  try {
    if (writes.length) writeRecord(withBoth(known, installation));
    for (const write of writes) {
      inFile(write.file, () => writeText(write.file, write.after));
      written.unshift(write);
    }
    writeRecord(installation);
  } catch (error) {
    try {
      for (const { file, before } of written) writeText(file, before);
      writeRecord(known);
    } catch {
      // The record still has what it takes to undo either state of each file.
    }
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
  keepSpare(Object.keys(installation?.agents ?? {}).length ? text : undefined);
  inFile(file, () => writeText(file, text));
}

/** An install does without the spare where it cannot be written, as in a home folder that is read-only. */
function keepSpare(text: string | undefined): void {
  const file = sparePath();
  try {
    if (text) {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      replaceFile(file, text);
    } else if (existsSync(file)) {
      rmSync(file);
      removeEmptyFolders([{ file, folder: join(homedir(), ".local") }]);
    }
  } catch {
    // One that is behind still has the port and the secret, and the next write brings it up to date.
  }
}
