// A caller's objects can change between two calls. Those that leantail has parsed from a body never do, nor does what
// it has read from them. Only those come again in a later request.
const unchanging = new WeakSet<object>();

export function markUnchanging(value: unknown): void {
  if (typeof value === "object" && value) unchanging.add(value);
}

export const isUnchanging = (value: unknown): boolean => unchanging.has(value as object);

/** The same function, which keeps its result for as long as a value that never changes is alive. */
export function oncePerValue<Result>(read: (value: unknown) => Result): (value: unknown) => Result {
  const results = new WeakMap<object, Result>();
  return (value) => {
    const known = results.get(value as object);
    if (known !== undefined) return known;
    const result = read(value);
    if (isUnchanging(value)) results.set(value as object, result);
    return result;
  };
}

/** The same function, which keeps its result for as long as the object is alive. It is for objects that never change. */
export function oncePerObject<Key extends object, Result>(read: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => {
    const known = results.get(key);
    if (known !== undefined) return known;
    const result = read(key);
    results.set(key, result);
    return result;
  };
}
