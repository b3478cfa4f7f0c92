export function sum<T>(items: Iterable<T>, measure: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += measure(item);
  return total;
}

/** The greatest measure, or 0. Spreading a long list into `Math.max` would overflow the stack. */
export const largest = <T>(items: readonly T[], measure: (item: T) => number): number =>
  items.reduce((most, item) => Math.max(most, measure(item)), 0);

/** For code that runs on every message of every request, where `Array.prototype.flatMap` costs several times as much. */
export function flatMap<T, U>(items: readonly T[], expand: (item: T, index: number) => readonly U[]): U[] {
  const all: U[] = [];
  for (let index = 0; index < items.length; index++) for (const one of expand(items[index] as T, index)) all.push(one);
  return all;
}

export function groupBy<T, Key>(items: Iterable<T>, getKey: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = getKey(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The last item for each key, in the order in which those items stand. */
export function lastOfEach<T>(items: readonly T[], getKey: (item: T) => unknown): T[] {
  const last = new Map(items.map((item, index) => [getKey(item), index]));
  const kept = new Set(last.values());
  return items.filter((_, index) => kept.has(index));
}

/** Of an even count, the mean of the middle two. Of none, 0. */
export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}

export const clamp = (value: number, least: number, most: number): number => Math.min(most, Math.max(least, value));

/** How many items at the start of two lists are the very same. */
export function countShared(one: readonly unknown[], other: readonly unknown[]): number {
  const most = Math.min(one.length, other.length);
  let count = 0;
  while (count < most && one[count] === other[count]) count++;
  return count;
}
