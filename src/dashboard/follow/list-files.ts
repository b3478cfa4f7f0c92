import { groupBy } from "../../base/lists.ts";
import { readActivity } from "../../core/transcript/activity.ts";
import { sameFile } from "../../core/transcript/paths.ts";
import type { Original, ToolCall } from "../../core/transcript/transcript.ts";
import { findFirstTurns, type SessionTree } from "./read-session-tree.ts";

export type FileUse = ReturnType<typeof listFiles>[number];

function listUses(call: ToolCall): { path: string; isRead: boolean }[] {
  const { read, changed } = readActivity(call);
  return [...(read ? [{ path: read.path, isRead: true }] : []), ...changed.map((path) => ({ path, isRead: false }))];
}

/** Whether an original holds some of a file's text: as what a read gave, or as what a change was given. */
export function isOfFile({ part, call }: Original, file: string): boolean {
  if (!call) return false;
  const holdsChange = part.kind === (call.arguments.length ? "argument" : "call");
  const holdsRead = part.kind === "result" || part.kind === "media";
  return listUses(call).some(({ path, isRead }) => (isRead ? holdsRead : holdsChange) && sameFile(path, file));
}

/** The files that a session read or changed, the latest first, each with the last turn that brought a read or a change. */
export function listFiles(tree: SessionTree) {
  const turns = findFirstTurns(tree);
  const uses = tree.occurrences.flatMap(({ place, original: { part, call } }) =>
    part.kind === "call" && call ? listUses(call).map((use) => ({ ...use, turn: turns.get(place) ?? 0 })) : [],
  );
  // One file may be named from the root and from the working folder. The longest name stands for both.
  const namesakes = groupBy(
    [...new Set(uses.map(({ path }) => path))].sort((a, b) => b.length - a.length),
    (path) => path.split("/").at(-1),
  );
  const fullName = (path: string) =>
    namesakes.get(path.split("/").at(-1))?.find((other) => sameFile(path, other)) ?? path;
  return Array.from(
    groupBy(uses, ({ path }) => fullName(path)),
    ([path, own]) => {
      const reads = own.filter(({ isRead }) => isRead).length;
      return { path, reads, changes: own.length - reads, turn: own.findLast(({ turn }) => turn)?.turn ?? 0 };
    },
  ).sort((a, b) => b.turn - a.turn);
}
