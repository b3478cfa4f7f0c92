import { LRUCache } from "lru-cache";
import { markUnchanging } from "./once-per-value.ts";
import { resumingSum } from "./resuming-fold.ts";

const MOST_LISTS = 256;
const IDLE_MS = 3_600_000;
/** A list that lacks more than this many items of an earlier one is another branch, and both are kept. */
const MOST_REPLACED = 8;

const sumBytes = resumingSum(({ bytes }: { bytes: number }) => bytes);

interface List<Item, Result> {
  scope: string;
  items: Item[];
  result?: Result;
}

/** Goes along one new list, and finds what earlier lists had in the same places. */
export interface Follower<Item, Result = never> {
  /** Passes over the start of the list in one go, and gives its items. `count` says how far an earlier list matches. */
  skip(count: (items: Item[], result?: Result) => number): Item[];
  find(position: number, matches: (known: Item) => boolean): Item | undefined;
  /** What was made of the earlier list that has matched best so far. */
  closestResult(): Result | undefined;
  /** Remembers the new list and what was made of it, in place of the one that it continues. */
  keep(items: Item[], result?: Result): void;
}

/**
 * Each request repeats most of an earlier one, but does not say which. So the lists that were read lately are kept, up
 * to a cap in bytes and for an hour, and a new one is compared with them item by item.
 */
export class RecentLists<Item extends { bytes: number }, Result = never> {
  readonly #lists: LRUCache<List<Item, Result>, true>;
  /** The latest list that alone exceeds the cap. It would cost the most to read again, and must not push out all others. */
  readonly #oversize: LRUCache<List<Item, Result>, true>;

  constructor(mostBytes: number) {
    const lifetime = { ttl: IDLE_MS, ttlAutopurge: true };
    this.#lists = new LRUCache({ max: MOST_LISTS, maxSize: mostBytes, ...lifetime });
    this.#oversize = new LRUCache({ max: 1, maxSize: Number.MAX_SAFE_INTEGER, ...lifetime });
  }

  get bytes(): number {
    return this.#lists.calculatedSize + this.#oversize.calculatedSize;
  }

  /** Lists of different scopes are never compared. */
  follow(scope: string): Follower<Item, Result> {
    let candidates = [...this.#oversize.keys(), ...this.#lists.keys()].filter((list) => list.scope === scope);
    let found = 0;
    return {
      skip(count) {
        const counts = candidates.map(({ items, result }) => count(items, result));
        found = Math.max(0, ...counts);
        candidates = candidates.filter((_, index) => counts[index] === found);
        return candidates[0]?.items.slice(0, found) ?? [];
      },
      find(position, matches) {
        const fits = ({ items }: List<Item, Result>) => position < items.length && matches(items[position] as Item);
        const first = candidates.find(fits);
        // Where none fits, the client has edited this item, and the next may match again.
        if (!first) return undefined;
        if (candidates.length > 1) candidates = candidates.filter((list) => list === first || fits(list));
        found++;
        return first.items[position];
      },
      closestResult: () => candidates[0]?.result,
      keep: (items, result) => {
        const continued = candidates.find(({ items: { length } }) => length - found <= Math.min(MOST_REPLACED, found));
        if (continued && !this.#lists.delete(continued)) this.#oversize.delete(continued);
        markUnchanging(items[0]);
        const size = 1 + sumBytes(items);
        (size > this.#lists.maxSize ? this.#oversize : this.#lists).set({ scope, items, result }, true, { size });
      },
    };
  }

  clear(): void {
    this.#lists.clear();
    this.#oversize.clear();
  }
}
