import { LRUCache } from "lru-cache";

/** Each memo holds what was read from at most this many characters. */
const CACHED_CHARACTERS = 16_000_000;

const memos: { clear(): void }[] = [];

export function clearMemos(): void {
  for (const memo of memos) memo.clear();
}

/** Every request brings the same payloads again, so what is read out of one is kept by its hash. */
export function memoByHash<Value extends object>(
  read: (text: string) => Value,
): (original: { hash: string; part: { text: string } }) => Value {
  const cache = new LRUCache<string, Value>({ maxSize: CACHED_CHARACTERS });
  memos.push(cache);
  return ({ hash, part }) => {
    let value = cache.get(hash);
    if (!value) {
      value = read(part.text);
      // A substring keeps its whole parent alive, so an entry weighs as much as its text.
      cache.set(hash, value, { size: part.text.length + 200 });
    }
    return value;
  };
}
