import { accessSync, constants, existsSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorMessage, LeantailError } from "../../base/errors.ts";
import { followLinks, isLink } from "../../base/links.ts";
import {
  applyJsonEdits,
  checkJsonWithComments,
  holdsJsonEdit,
  type JsonEdit,
  type JsonStep,
  undoJsonSteps,
} from "./json-edits.ts";
import { applyTomlEdits, holdsTomlEdit, type TomlEdit, type TomlStep, undoTomlSteps } from "./toml-edits.ts";
import { applyYamlEdits, holdsYamlEdit, undoYamlSteps, type YamlEdit, type YamlStep } from "./yaml-edits.ts";

/** What leantail wants of one file: edits of the user's settings, or a whole file of its own. */
export type Wanted = { file: string } & (
  | { json: JsonEdit[]; json5?: boolean }
  | { toml: TomlEdit[] }
  | { yaml: YamlEdit[] }
  | { content: string }
);

/** A change that was made, with what it takes to undo it. This shape is stored. */
export type Change = {
  file: string;
  /** What the file held, if that was only white space. Null where there was no file. */
  blank?: string | null;
  /** The outermost folder that was made for it. */
  folder?: string;
} & ({ json: JsonStep[] } | { toml: TomlStep[] } | { yaml: YamlStep[] } | { content: string });

/** The text of a file, where undefined means that there is no file. */
export type Text = string | undefined;

const EMPTY_JSON = "{}\n";

/** Runs a step on a file, and names the file in any fault. */
export function inFile<T>(file: string, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    throw new LeantailError("invalid_config", `${file} was left alone: ${errorMessage(cause)}`, { cause });
  }
}

export const readText = (file: string): Text =>
  existsSync(file) ? new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file)) : undefined;

function outermostMissing(folder: string): string | undefined {
  return existsSync(folder) ? undefined : (outermostMissing(dirname(folder)) ?? folder);
}

export function applyChange(text: Text, wanted: Wanted): { text: string; change: Change } {
  const { file } = wanted;
  const about = { file, blank: text?.trim() ? undefined : (text ?? null), folder: outermostMissing(dirname(file)) };
  if ("content" in wanted) {
    if (text !== undefined && text !== wanted.content) throw new Error("it is not as leantail wrote it; move it away");
    return { text: wanted.content, change: { ...about, blank: null, content: wanted.content } };
  }
  if ("toml" in wanted) {
    const made = applyTomlEdits(text ?? "", wanted.toml);
    return { text: made.text, change: { ...about, toml: made.steps } };
  }
  if ("yaml" in wanted) {
    const made = applyYamlEdits(text ?? "", wanted.yaml);
    return { text: made.text, change: { ...about, yaml: made.steps } };
  }
  // The edits take any JSON5, which most agents do not.
  if (text?.trim() && !wanted.json5) checkJsonWithComments(text);
  const made = applyJsonEdits(text?.trim() ? text : EMPTY_JSON, wanted.json);
  return { text: made.text, change: { ...about, json: made.steps } };
}

export function undoChange(text: Text, change: Change): Text {
  if ("content" in change) return text === change.content ? undefined : text;
  if (!text?.trim()) return text;
  const rest =
    "toml" in change
      ? undoTomlSteps(text, change.toml)
      : "yaml" in change
        ? undoYamlSteps(text, change.yaml)
        : undoJsonSteps(text, change.json);
  return change.blank !== undefined && /^\s*(\{\s*\})?\s*$/.test(rest) ? (change.blank ?? undefined) : rest;
}

/** The same, for the file itself. One that was made for the change goes, unless the user has linked it somewhere since. */
export function undoInFile(text: Text, change: Change): Text {
  const [rest, { file }] = [undoChange(text, change), change];
  if (rest !== undefined || text === undefined || "content" in change) return rest;
  return isLink(file) || statSync(file).nlink > 1 ? ("json" in change ? EMPTY_JSON : "") : undefined;
}

/** What was asked for when a change was made. */
export function wantedOf(change: Change): Wanted {
  const { file } = change;
  if ("content" in change) return { file, content: change.content };
  if ("toml" in change) return { file, toml: change.toml.map(({ path, value }) => ({ path, value })) };
  if ("yaml" in change) return { file, yaml: change.yaml.map(({ path, value, append }) => ({ path, value, append })) };
  const steps = change.json.filter(({ container }) => !container);
  return { file, json: steps.map(({ path, value, append }) => ({ path, value, append })), json5: true };
}

export const isSameFile = (one: string, other: string): boolean => followLinks(one) === followLinks(other);

/** Whether a file has all that is wanted of it. */
export function holds(text: Text, wanted: Wanted | Change): boolean {
  if (!text?.trim() || "content" in wanted) return "content" in wanted && text === wanted.content;
  if ("toml" in wanted) return wanted.toml.every((edit) => holdsTomlEdit(text, edit));
  if ("yaml" in wanted) return wanted.yaml.every((edit) => holdsYamlEdit(text, edit));
  return wanted.json.every((edit: JsonStep) => edit.container || holdsJsonEdit(text, edit));
}

/** Throws if the file cannot be written, so that this is known before any other file is changed. */
export function checkWritable(path: string): void {
  const file = followLinks(path);
  if (existsSync(file)) accessSync(file, constants.W_OK);
  accessSync(dirname(outermostMissing(file) ?? file), constants.W_OK);
}

/** Removes the folders that were made for these changes, if nothing else has come into them. */
export function removeEmptyFolders(changes: Pick<Change, "file" | "folder">[]): void {
  for (const { file, folder } of changes.toSorted((a, b) => b.file.length - a.file.length)) {
    // Python leaves a compiled copy beside a file that it has loaded.
    if (file.endsWith(".py") && !existsSync(file))
      rmSync(join(dirname(file), "__pycache__"), { recursive: true, force: true });
    for (let one = dirname(file); folder && one.startsWith(folder); one = dirname(one))
      if (existsSync(one) && !isLink(one) && !readdirSync(one).length) rmdirSync(one);
  }
}
