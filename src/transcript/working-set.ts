import { activityOf, sameFile } from "./activity.ts";
import { failureOf } from "./failure.ts";
import type { Original, Transcript } from "./transcript.ts";

/** A file counts as still being edited for this many turns after its last change. */
const ACTIVE_TURNS = 40;
const LOOK_BACK_TURNS = 200;
// A shorter answer to a read is a notice, such as "unchanged since the last read", and supersedes nothing.
const LEAST_COPY_TOKENS = 100;

export interface WorkingFile {
  path: string;
  /** What shows the file's text, newest first: its last whole read or write, and the reads and edits since. */
  copies: Original[];
}

/** The files that the agent is still editing, the most recently changed first. */
export function workingSet({ calls, newestTurn }: Transcript): WorkingFile[] {
  const recent = calls.filter(({ message }) => newestTurn - message.turn < LOOK_BACK_TURNS).reverse();
  const paths: string[] = [];
  for (const call of recent.filter(({ message }) => newestTurn - message.turn < ACTIVE_TURNS)) {
    for (const path of activityOf(call).changed) if (!paths.some((known) => sameFile(known, path))) paths.push(path);
  }

  return paths.map((path) => {
    const copies: Original[] = [];
    const ranges = new Set<string>();
    for (const call of recent) {
      const { read, changed, rewrote } = activityOf(call);
      const [result] = call.results;
      const reads = read && sameFile(read.path, path);
      if (!(reads || changed.some((other) => sameFile(other, path))) || !result || failureOf(result)) continue;
      if (!reads) {
        copies.push(...call.arguments);
        if (rewrote) break;
      } else if (result.tokens >= LEAST_COPY_TOKENS && !ranges.has(read.range)) {
        copies.push(result);
        ranges.add(read.range);
        if (!read.range) break;
      }
    }
    return { path, copies };
  });
}
