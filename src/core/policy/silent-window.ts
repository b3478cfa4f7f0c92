import type { Observed } from "./record.ts";

// Some servers drop a prompt's oldest messages in silence, and count what is left. The count then goes up and down just
// under the window, while the view goes on growing.

type Count = NonNullable<Observed["count"]>;

/** A view that is this much larger than the last must be counted as larger. */
export const CLEAR_GROWTH = 300;
/** A router's hosts count one prompt a little differently, so on a large one the growth must be this share too. */
const CLEAR_SHARE = 0.04;
const KEPT_COUNTS = 5;
/** No server's window is so small that its counts stall under this. */
const LEAST_STALL = 1500;

/** The latest counts of a view that has only grown, and the window where they show one. */
export function watchCounts(earlier: Count[] = [], count: Count): Pick<Observed, "recent" | "window"> {
  const last = earlier.at(-1);
  if (!last || count.estimated < last.estimated) return { recent: [count] };
  if (count.estimated < last.estimated + Math.max(CLEAR_GROWTH, last.reported * CLEAR_SHARE))
    return { recent: earlier };
  const recent = [...earlier, count].slice(-KEPT_COUNTS);
  const highest = Math.max(...recent.map(({ reported }) => reported));
  const shares = recent.slice(1).flatMap(({ estimated, reported }, index) => {
    const before = recent[index] ?? count;
    const growth = estimated - before.estimated;
    // Some servers count only what was not in their cache, which is about as much as was added.
    if (reported < Math.max(growth * 2, highest / 2)) return [];
    return (reported - before.reported) / growth / (before.reported / before.estimated);
  });
  // One odd count proves nothing, and a slow rise may only be text or images that were estimated too high.
  const hasStalled = shares.filter((share) => share < 0.5).length >= 2 && shares.some((share) => share <= 0);
  return { recent, ...(hasStalled && highest >= LEAST_STALL && { window: highest }) };
}
