import fc from "fast-check";

const WORDS = [
  "user",
  "assistant",
  "tool",
  "system",
  "text",
  "tool_use",
  "tool_result",
  "reasoning",
  "function_call",
  "__proto__",
  "\0\ud83d",
];
const oddValue = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(undefined, null, -1, 1e300, 2 ** 31, [], {}, [null], [[]], { toString: 1 }, ...WORDS),
);

/** A valid value with a few of its parts replaced or removed, which reaches far deeper than a random one. */
export function damaged(value) {
  const pathsIn = (part) =>
    part && typeof part === "object"
      ? Object.entries(part).flatMap(([key, child]) => [[key], ...pathsIn(child).map((path) => [key, ...path])])
      : [];
  const change = fc.tuple(fc.constantFrom(...pathsIn(value)), oddValue);
  return fc.array(change, { minLength: 1, maxLength: 4 }).map((changes) => {
    const copy = structuredClone(value);
    for (const [path, odd] of changes) {
      const holder = path.slice(0, -1).reduce((part, key) => part?.[key], copy);
      if (holder && typeof holder === "object") holder[path.at(-1)] = structuredClone(odd);
    }
    return JSON.parse(JSON.stringify(copy));
  });
}
