import { groupBy } from "../../base/lists.ts";
import type { Origin, RecordedCall } from "./recording.ts";

/** As much of a log as shows whether it repeats another. */
export interface Lineage {
  origin: Origin;
  calls: Pick<RecordedCall, "id" | "at">[];
}

/**
 * For each log, how many of its first calls are copies of calls that another of these logs made. They were billed once.
 * A fork whose parent is not among the logs keeps all its calls.
 */
export function countCopiedCalls(logs: Lineage[]): number[] {
  if (!logs.some(({ origin }) => origin.mayBeFork)) return logs.map(() => 0);
  // Where two logs hold a call and either may be the fork, the one that began or ended first is taken to have made it.
  const oldestFirst = logs.toSorted(
    (a, b) =>
      Number(a.origin.mayBeFork ?? false) - Number(b.origin.mayBeFork ?? false) ||
      Number(a.origin.isSubAgent ?? false) - Number(b.origin.isSubAgent ?? false) ||
      (a.calls[0]?.at ?? 0) - (b.calls[0]?.at ?? 0) ||
      (a.calls.at(-1)?.at ?? 0) - (b.calls.at(-1)?.at ?? 0),
  );
  const holders = groupBy(
    oldestFirst.flatMap((log) => log.calls.map(({ id }) => ({ id, log }))),
    ({ id }) => id,
  );
  return logs.map((log) => {
    const isOwn = ({ id }: Lineage["calls"][number]) => {
      const maker = (id && holders.get(id)?.[0]?.log) || log;
      // A sub-agent has its parent's id. One that answers a side question opens with a copy of its parent's calls.
      return maker === log || Boolean(!log.origin.isSubAgent && log.origin.id && maker.origin.id === log.origin.id);
    };
    const firstOwn = log.origin.mayBeFork ? log.calls.findIndex(isOwn) : 0;
    return firstOwn < 0 ? log.calls.length : firstOwn;
  });
}
