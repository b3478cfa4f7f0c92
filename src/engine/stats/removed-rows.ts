import type { Stats } from "./stats.ts";

/** What was evicted beside what was summarised, for each class or each tool, the largest first. */
export function removedRows(
  stats: Pick<Stats, "evicted" | "summarised">,
  key: "byClass" | "byTool",
): { name: string; evicted: number; summarised: number }[] {
  const [evicted, summarised] = [
    new Map(Object.entries(stats.evicted[key])),
    new Map(Object.entries(stats.summarised[key])),
  ];
  return [...new Set([...evicted.keys(), ...summarised.keys()])]
    .map((name) => ({ name, evicted: evicted.get(name) ?? 0, summarised: summarised.get(name) ?? 0 }))
    .sort((a, b) => b.evicted + b.summarised - a.evicted - a.summarised);
}
