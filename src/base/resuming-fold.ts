import { countShared } from "./lists.ts";
import { isUnchanging } from "./once-per-value.ts";

/** A client may yet change this many of its last messages, as when it moves a cache mark. */
const UNSETTLED = 8;
/** A history is read both with and without its hidden rounds. */
const MOST_KEPT = 2;

/**
 * Folds a list, and goes on from where it stood in an earlier list that began with the very same objects. So a pass over a
 * history costs only what is new in it. `add` takes the items from `start` on, and must not change `before`. A list
 * is remembered only if its first item is marked as unchanging, and then none of its items may change.
 */
export function resumingFold<Item, Value>(
  empty: Value,
  add: (before: Value, items: Item[], start: number) => Value,
): (list: Item[]) => Value {
  const folded = new WeakMap<object, { items: Item[]; value: Value }[]>();
  return (list) => {
    const first = list[0] as Item & object;
    if (list.length <= UNSETTLED || !isUnchanging(first)) return add(empty, list, 0);
    const known = folded.get(first) ?? [];
    const from = known.find(({ items }) => countShared(items, list) === items.length) ?? { items: [], value: empty };
    const [start, settled] = [from.items.length, Math.max(from.items.length, list.length - UNSETTLED)];
    let { value } = from;
    if (settled > start) {
      value = add(value, list.slice(start, settled), start);
      const others = known.filter((one) => one !== from);
      folded.set(first, [{ items: list.slice(0, settled), value }, ...others].slice(0, MOST_KEPT));
    }
    return add(value, list.slice(settled), settled);
  };
}

/** The same for a pass that gives a list of its own. `pick` gives what it takes from some items. */
export const resumingList = <Item, Picked>(
  pick: (items: Item[], start: number) => Picked[],
): ((list: Item[]) => Picked[]) =>
  resumingFold<Item, Picked[]>([], (before, items, start) => before.concat(pick(items, start)));

export const resumingSum = <Item>(measure: (item: Item) => number): ((list: Item[]) => number) =>
  resumingFold<Item, number>(0, (before, items) => items.reduce((total, item) => total + measure(item), before));
