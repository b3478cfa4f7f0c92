import { badConfig } from "../errors.ts";
import { asObject } from "../json.ts";
import {
  CONFIG_SHAPE,
  describeSameEverywhere,
  isSameEverywhere,
  isSection,
  type KeyShape,
  nearestKey,
} from "./keys.ts";
import type { Config } from "./schema.ts";

/** The value in force for a dotted key, or undefined where it is unset. */
export function getSetting(config: Config, key: string): unknown {
  return resolveKey(key).reduce<unknown>((value, name) => asObject(value)[name], config);
}

/** A folder's name may hold dots too, so it ends at the first name of a setting: projects.~/my.app.recall.scope. */
function resolveInProject(names: string[], entry: KeyShape): string[] {
  const start = names.findIndex((name, index) => index > 0 && isSection(name));
  if (start < 0) return ["projects", names.join(".")];
  const [pattern, section = ""] = [names.slice(0, start).join("."), names[start]];
  if (isSameEverywhere(section)) throw badConfig(describeSameEverywhere(pattern, section));
  return resolveKey(names.slice(start).join("."), entry, ["projects", pattern]);
}

export function resolveKey(key: string, shape: KeyShape = CONFIG_SHAPE, at: string[] = []): string[] {
  if (shape.kind === "value") throw badConfig(`${at.join(".")} has no key ${key}`);
  const names = key.split(".");
  if (shape.kind === "map" && at.join() === "projects") return resolveInProject(names, shape.entry);
  if (shape.kind === "map") {
    // The name of a model or a tool may itself hold dots: models.gpt-5.5.context_length.
    const { entry } = shape;
    const last = names.at(-1) ?? "";
    const hasField = entry.kind === "section" && names.length > 1 && /^[a-z_]+$/.test(last);
    return hasField ? resolveKey(last, entry, [...at, names.slice(0, -1).join(".")]) : [...at, key];
  }
  const [name = "", ...rest] = names;
  const child = shape.keys.get(name);
  if (child) return rest.length ? resolveKey(rest.join("."), child, [...at, name]) : [...at, name];
  const nearest = [...at, nearestKey(name, shape.keys), ...rest].join(".");
  throw badConfig(`unknown setting ${[...at, key].join(".")}; did you mean ${nearest}?`);
}
