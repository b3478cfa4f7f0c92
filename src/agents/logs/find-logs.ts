import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { lastOfEach } from "../../base/lists.ts";
import type { Where } from "../agent.ts";
import { LOGS } from "../index.ts";
import { type LogSource, sourcesOrSkip } from "./read-log.ts";
import type { Place } from "./recording.ts";

/** Where each agent keeps its logs. */
export const usualPlaces = (where: Where): Place[] =>
  LOGS.flatMap(({ places }) => places(where)).map((place) => ({ ...place, folder: resolve(where.cwd, place.folder) }));

const EXTENSIONS = /(\.jsonl?)?(\.gz|\.zst)?$/;

/**
 * The sessions in one agent's log folder and database. For a file that cannot be opened, `skip` is given the reason.
 */
export function findLogs({ folder, patterns, database }: Place, skip: (why: string) => void): LogSource[] {
  const open = (file: string) => sourcesOrSkip(file, skip);
  const stored = database && existsSync(resolve(folder, database)) ? open(resolve(folder, database)) : [];
  const ids = new Set(stored.flatMap(({ session }) => session?.split(" ")));
  const packedToo = patterns.map((pattern) => `${pattern}{,.gz,.zst}`);
  const files = globSync(packedToo, { cwd: folder, absolute: true, dot: true }).sort();
  // An agent that has moved to a newer format leaves the older copy of a session behind.
  const newest = lastOfEach(files, (file) => file.replace(EXTENSIONS, ""));
  return [...stored, ...newest.filter((file) => !ids.has(basename(file).replace(EXTENSIONS, ""))).flatMap(open)];
}
