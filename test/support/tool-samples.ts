import { output, png } from "./payloads.ts";

export const SCREENSHOT = `data:image/png;base64,${png(1280, 720)}`;
const NUMBERS = Array.from({ length: 997 }, (_, index) => index);
const SHORT = /id$|type|path|url|name|label|directory|user|version|code$/i;

/** A value of this JSON schema, in which every free text is long. `pick` chooses one of a list. */
export function sampleOf(schema, pick, key = "", root = schema) {
  const inner = (one, name = key) => sampleOf(one, pick, name, root);
  if (schema.$ref)
    return inner(
      schema.$ref
        .split("/")
        .slice(1)
        .reduce((at, step) => at[step], root),
    );
  if ("const" in schema) return schema.const;
  if (schema.enum) return pick(schema.enum);
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return inner(pick(choices.filter(({ type }) => type !== "null")));
  switch ([schema.type].flat()[0]) {
    case "object":
      return Object.fromEntries(Object.entries(schema.properties ?? {}).map(([name, one]) => [name, inner(one, name)]));
    case "array": {
      const tuple = schema.prefixItems ?? (Array.isArray(schema.items) && schema.items);
      return (tuple || Array(schema.minItems || 2).fill(schema.items ?? {})).map((one) => inner(one));
    }
    case "integer":
    case "number":
      return 1;
    case "boolean":
      return false;
    default:
      if (key === "imageUrl") return SCREENSHOT;
      return SHORT.test(key) ? `short${pick(NUMBERS)}` : output(`${key} ${pick(NUMBERS)}`, 200);
  }
}

/** Chooses from lists by a seed, the same way each time. */
export function picker(seed) {
  let state = seed;
  return (list) => {
    state = (state * 48_271) % 2_147_483_647;
    return list[state % list.length];
  };
}

export const EVICTS = {
  eviction: {
    timing: "always",
    protect_last_n: 2,
    min_age_turns: 1,
    keep_files_turns: 1,
    keep_errors_turns: 1,
    min_tokens: 100,
  },
  compression: { enabled: false },
};
export const COMPACTS = { eviction: { enabled: false }, compression: { threshold_tokens: 5000, protect_last_n: 2 } };
