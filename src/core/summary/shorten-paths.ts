import { readActivity } from "../transcript/activity.ts";
import type { ToolCall } from "../transcript/transcript.ts";

export const ROOT_MARK = "…/";
const LEAST_SHARE = 0.6;
const LEAST_LENGTH = 16;
const MOST_DEPTH = 12;

/**
 * The folder that holds most of the files read or changed. The summary names it once, and abbreviates it in each path.
 */
export function commonRoot(calls: ToolCall[]): string | undefined {
  const paths = new Set(
    calls
      .flatMap((call) => [readActivity(call).read?.path ?? "", ...readActivity(call).changed])
      .filter((path) => /^(?:\/|[a-z]:[/\\])[\p{L}\p{N}_./\\@ -]+$/iu.test(path)),
  );
  const counts = new Map<string, number>();
  for (const path of paths) {
    const folders = path
      .split(/(?<=[/\\])/)
      .slice(0, -1)
      .slice(0, MOST_DEPTH);
    for (let depth = 2; depth <= folders.length; depth++) {
      const root = folders.slice(0, depth).join("");
      counts.set(root, (counts.get(root) ?? 0) + 1);
    }
  }
  const savings = [...counts]
    .filter(([root, count]) => root.length >= LEAST_LENGTH && count > 2 && count >= paths.size * LEAST_SHARE)
    .sort(([a, first], [b, second]) => b.length * second ** 2 - a.length * first ** 2);
  return savings[0]?.[0];
}
