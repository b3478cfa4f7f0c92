import { type Document, isMap } from "yaml";
import { badConfig } from "../errors.ts";
import { asObject } from "../json.ts";
import { replaceFile } from "../replace-file.ts";
import { withLocks } from "../with-locks.ts";
import { parseYaml, readSource } from "./config-file.ts";
import {
  CONFIG_SHAPE,
  describeSameEverywhere,
  isSameEverywhere,
  isSection,
  type KeyShape,
  nearestKey,
} from "./keys.ts";
import { parseConfig } from "./parse-config.ts";
import type { Config } from "./schema.ts";

interface Setting {
  file: string;
  key: string;
  value?: string;
}

/** The value in force for a dotted key, or undefined where it is unset. */
export function getSetting(config: Config, key: string): unknown {
  return resolveKey(key).reduce<unknown>((value, name) => asObject(value)[name], config);
}

/** Changes one key, or with no value removes it, and keeps the file's comments and line ends. A bad value leaves the file as it was. */
export const setSetting = (setting: Setting): Promise<void> =>
  withLocks([setting.file], () => replaceFile(setting.file, withSetting(setting)));

function withSetting({ file, key, value }: Setting): string {
  if (value?.trim() === "") throw badConfig(`${key} needs a value; null unsets it`);
  const path = resolveKey(key);
  const source = readSource(file);
  const document = parseYaml(source, `${file}: `);
  const parsed: unknown = parseYaml(value ?? "null", `${key}: `).toJS();
  // Only this key is checked, so that a file with two bad values can be mended one at a time.
  const [unknown] = parseConfig(path.reduceRight((child, name) => ({ [name]: child }), parsed)).warnings;
  if (unknown) throw badConfig(unknown);

  if (document.contents && document.toJS() === null) document.contents = document.createNode({});
  if (value === undefined) document.deleteIn(path);
  else merge(document, path, parsed);
  const text = document.toString({ lineWidth: 0 });
  return source.includes("\r\n") ? text.replace(/\r?\n/g, "\r\n") : text;
}

// A map is set key by key, so that the keys and comments beside it stay.
function merge(document: Document, path: string[], value: unknown): void {
  for (let depth = 1; depth < path.length; depth++) ensureMap(document, path.slice(0, depth));
  const entries = Object.entries(asObject(value));
  if (!entries.length) document.setIn(path, value);
  for (const [key, child] of entries) merge(document, [...path, key], child);
}

// Makes the node at `path` a map. YAML reads an empty section as null, and any comment on it is moved to the new map.
function ensureMap(document: Document, path: string[]): void {
  const node = document.getIn(path, true);
  if (isMap(node)) return;
  const { comment, commentBefore } = asObject(node);
  const kept = [commentBefore, comment].filter(Boolean).join("\n");
  document.setIn(path, Object.assign(document.createNode({}), kept && { commentBefore: kept }));
}

/** A folder's name may hold dots too, so it ends at the first name of a setting: projects.~/my.app.recall.scope. */
function resolveInProject(names: string[], entry: KeyShape): string[] {
  const start = names.findIndex((name, index) => index > 0 && isSection(name));
  if (start < 0) return ["projects", names.join(".")];
  const [pattern, section = ""] = [names.slice(0, start).join("."), names[start]];
  if (isSameEverywhere(section)) throw badConfig(describeSameEverywhere(pattern, section));
  return resolveKey(names.slice(start).join("."), entry, ["projects", pattern]);
}

function resolveKey(key: string, shape: KeyShape = CONFIG_SHAPE, at: string[] = []): string[] {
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
