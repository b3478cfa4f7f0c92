import { distance } from "fastest-levenshtein";
import { badConfig } from "../errors.ts";
import { asObject, isObject } from "../json.ts";
import { redact } from "../redact.ts";
import { oneLine } from "../text.ts";
import {
  CONFIG_SHAPE,
  describeSameEverywhere,
  isHermesOnly,
  isSameEverywhere,
  isSecretKey,
  type KeyShape,
  nearestKey,
} from "./keys.ts";
import { type Config, configSchema } from "./schema.ts";

/** Checks settings and fills in the defaults. A bad value throws; a key that does nothing gives a warning. */
export function parseConfig(input: unknown): { config: Config; warnings: string[] } {
  const given = withoutNulls(input ?? {});
  const parsed = configSchema.safeParse(given, { reportInput: true });
  if (!parsed.success) {
    const faults = parsed.error.issues.map(({ path, message, input }) => {
      const given = isSecretKey(path.at(-1)) ? "" : `, not ${oneLine(redact(JSON.stringify(input) ?? "empty"), 40)}`;
      return `${path.join(".") || "the config"} must be ${message}${given}`;
    });
    throw badConfig([...new Set(faults)].join("; "));
  }

  checkProjects(asObject(asObject(given).projects));

  // If the user sets `min_age_turns` but not `keep_files_turns`, the age that they set applies to files too.
  const { min_age_turns, keep_files_turns } = asObject(asObject(given).eviction);
  const { eviction } = parsed.data;
  if (min_age_turns !== undefined && keep_files_turns === undefined) eviction.keep_files_turns = eviction.min_age_turns;
  for (const { eviction: own } of Object.values(parsed.data.projects))
    if (own?.min_age_turns !== undefined && keep_files_turns === undefined) own.keep_files_turns ??= own.min_age_turns;

  const unknown = [...unknownKeys(given, CONFIG_SHAPE, [])];
  const unused = unknown.filter(({ path }) => isHermesOnly(path)).map(({ path }) => path.join("."));
  const warnings = unknown
    .filter(({ path }) => !isHermesOnly(path))
    .map(({ path, nearest }) => `unknown setting ${path.join(".")}; did you mean ${nearest.join(".")}?`);
  if (unused.length) warnings.push(`these Hermes settings have no effect here: ${unused.join(", ")}`);
  return { config: parsed.data, warnings };
}

function checkProjects(projects: object): void {
  for (const [pattern, settings] of Object.entries(projects)) {
    if (!/^(~($|[/\\])|\/|[A-Za-z]:[/\\]|\*\*\/)/.test(pattern))
      throw badConfig(`a key of projects must be a folder or a glob that starts with /, ~/ or **/, not "${pattern}"`);
    const refused = Object.keys(settings).find(isSameEverywhere);
    if (refused) throw badConfig(describeSameEverywhere(pattern, refused));
  }
}

// In YAML a key with nothing after it is null, which means unset.
function withoutNulls(value: unknown): unknown {
  if (!isObject(value)) return value;
  const entries = Object.entries(value).filter(([, child]) => child !== null);
  return Object.fromEntries(entries.map(([key, child]) => [key, withoutNulls(child)]));
}

function* unknownKeys(value: unknown, shape: KeyShape, at: string[]): Generator<{ path: string[]; nearest: string[] }> {
  if (shape.kind === "value") return;
  for (const [key, child] of Object.entries(asObject(value))) {
    const known = shape.kind === "map" ? shape.entry : shape.keys.get(key);
    if (known) yield* unknownKeys(child, known, [...at, key]);
    else if (shape.kind === "section") {
      const nearest = nearestKey(key, shape.keys);
      // The file may be Hermes's, which has top-level keys of its own. So an unknown key at the top level is reported
      // only if it looks like a misspelling of one of our sections.
      const ours = at.length > 0 || (key !== "model" && distance(key, nearest) <= 2);
      if (ours) yield { path: [...at, key], nearest: [...at, nearest] };
    }
  }
}
