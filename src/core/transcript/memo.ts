import { LRUCache } from "lru-cache";

/** Each memo holds what was read from at most this many characters, and from the latest text that is longer still. */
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
  // One cut asks about a text many times, which matters most where the text is too long for the cache.
  const oversize = new LRUCache<string, Value>({ max: 1 });
  memos.push(cache, oversize);
  return ({ hash, part }) => {
    let value = cache.get(hash) ?? oversize.get(hash);
    if (!value) {
      value = read(part.text);
      // A substring keeps its whole parent alive, so an entry weighs as much as its text.
      const size = part.text.length + 200;
      if (size > CACHED_CHARACTERS) oversize.set(hash, value);
      else cache.set(hash, value, { size });
    }
    return value;
  };
}
