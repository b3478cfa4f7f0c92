import { type Document, isMap } from "yaml";
import { badConfig } from "../errors.ts";
import { asObject } from "../json.ts";
import { replaceFile } from "../replace-file.ts";
import { withLocks } from "../with-locks.ts";
import { parseYaml, readSource } from "./config-file.ts";
import { resolveKey } from "./get-setting.ts";
import { parseConfig } from "./parse-config.ts";

interface Setting {
  file: string;
  key: string;
  value?: string;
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
