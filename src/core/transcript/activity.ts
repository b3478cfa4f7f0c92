import { asArray, asString, asText, type JsonObject, tryParse } from "../../base/json.ts";
import { oneLine, slice } from "../../base/text.ts";
import { remember } from "./notes.ts";
import { quote } from "./quote.ts";
import { commandsIn } from "./shell.ts";
import { filesTouchedBy } from "./touched-files.ts";
import type { ToolCall } from "./transcript.ts";

/** What a tool call did, as far as its name and arguments tell. */
export interface Activity {
  command?: string;
  /** The file that it read. `range` is empty where it read all of it. */
  read?: { path: string; range: string };
  /** The files that it changed. */
  changed: string[];
  /** The files and folders that it deleted or moved away. */
  removed?: string[];
  /** The folders in which git put other versions of files. */
  reset?: string[];
  /** It wrote a whole file, so its argument is that file's text. */
  rewrote: boolean;
  /** The command, path or query that tells it from other calls of its tool. */
  target: string;
}

const PATH_KEYS = [
  "file_path",
  "filePath",
  "path",
  "target_file",
  "notebook_path",
  "absolute_path",
  "AbsolutePath",
  "filename",
  "file",
];
const TARGET_KEYS = ["pattern", "query", "url", "description", "skill", "name", "handle"];
const READ_TOOL = /^(read|view|open|cat)(_?(text_?)?file|_image)?$|^file_?read$/i;
const WRITE_TOOL = /^(write|create)(_?(to_?)?file)?$|^file_?write$/i;
const EDIT_TOOL = /(?<![a-z])(?:(?:multi)?edit|patch|replace)|Edit|Patch|Replace/;
const PATCHED_FILE = /\*\*\* (?:Update|Add|Delete) File: ([^\r\n"\\]{1,300})/g;
const SHELL_READ = /^(?:cat|nl|head|tail|bat|sed -n)\s/;
const SHELL_WRITE = /(?:^|\s)(?:>>?|tee(?: -a)?)\s{0,3}["']?([\w./~@-]{1,300}\.\w{1,8})/g;
const DELETED_FILE =
  /\*\*\* (?:Delete File: ([^\r\n"\\]{1,300})|Update File: ([^\r\n"\\]{1,300})\r?\n\*\*\* Move to:)/g;
const DELETE_TOOL = /^(delete|remove)_?file$/i;
// Most commands touch no file in these ways, and need not be parsed on every request.
const MAY_TOUCH_FILES = /\b(?:rm|mv|cp|restore|checkout|reset|stash|sed (?:-\w+ )?-\w?i|perl -)|--write/;
const MAX_COMMAND = 2000;
const MAX_SCRIPT = 20_000;
const MAX_PATH = 1000;
const MAX_PATCHED = 500;

export const readActivity = remember(({ part }: ToolCall) => parseActivity(part.tool, part.input));

/** For example ``Bash `npm test` ``. It is safe to print in a view. */
export function labelCall(call: ToolCall | undefined, length = 120): string {
  if (!call) return "tool";
  const target = oneLine(quote(readActivity(call).target), length);
  return `${oneLine(quote(call.part.tool), 130)}${target && ` \`${target}\``}`;
}

/** Commands name files from the working directory, and tools from the root. A bare name could be in any folder. */
export function sameFile(one: string, other: string): boolean {
  const endsWith = (long: string, short: string) => short.includes("/") && long.endsWith(`/${short}`);
  return one === other || endsWith(one, other) || endsWith(other, one);
}

/** The command line of a shell call, further than `command` keeps it. Codex wraps its commands in JavaScript. */
export function readScript(call: ToolCall): string {
  const { command = "" } = readActivity(call);
  const given = command && (firstString(call.part.input, ["command", "cmd"]) ?? command);
  if (call.part.tool !== "exec") return slice(given, 0, MAX_SCRIPT);
  const wrapped = Array.from(command.matchAll(/\bcmd"?: ?("(?:\\.|[^"\\])*")/g), ([, text = ""]) => tryParse(text));
  return wrapped.map(asString).join("\n") || slice(given, 0, MAX_SCRIPT);
}

/** A tool's name without the prefix of its MCP server. */
export const bareName = (tool: string): string => tool.slice(tool.lastIndexOf("__") + 1).replace(/^_/, "");

const firstString = (input: JsonObject, keys: string[]) => keys.map((key) => asString(input[key])).find(Boolean);

function parseActivity(tool: string, input: JsonObject): Activity {
  const path = slice(firstString(input, PATH_KEYS) ?? "", 0, MAX_PATH);
  const given = input.command ?? input.cmd ?? input.commands;
  const command = asString(given) || asArray(given).map(asText).join(" ");
  // The text editor tools take their action as `command`.
  const action = path && /^\w+$/.test(command) ? command : bareName(tool);
  const patch = firstString(input, ["input", "patch", "patchText"]) ?? command;
  const patched = Array.from(patch.matchAll(PATCHED_FILE), (match) => match[1] ?? "").slice(0, MAX_PATCHED);

  if (patched.length) {
    const removed = Array.from(patch.matchAll(DELETED_FILE), ([, deleted, moved = ""]) => deleted ?? moved);
    return { changed: patched, removed: removed.slice(0, MAX_PATCHED), rewrote: false, target: patched.join(" ") };
  }
  if (path && DELETE_TOOL.test(action)) return { changed: [], removed: [path], rewrote: false, target: path };
  if (path && READ_TOOL.test(action)) {
    const keys = ["offset", "limit", "view_range", "start_line", "end_line"].filter((key) => input[key] != null);
    const range = keys.map((key) => `${key} ${asText(input[key])}`).join(", ");
    return { read: { path, range }, changed: [], rewrote: false, target: path };
  }
  if (path && (WRITE_TOOL.test(action) || EDIT_TOOL.test(action) || EDIT_TOOL.test(tool))) {
    return { changed: [path], rewrote: WRITE_TOOL.test(action), target: path };
  }
  const script = command || (tool === "exec" ? patch : "");
  if (script) return readCommand(slice(script, 0, MAX_COMMAND));
  return { changed: [], rewrote: false, target: slice(firstString(input, TARGET_KEYS) ?? path, 0, MAX_COMMAND) };
}

function readCommand(command: string): Activity {
  const [line = "", more] = command
    .replace(/^(?:ba|z)?sh -l?c |^cd [^&\n]+&& /, "")
    .trim()
    .split("\n", 2);
  const written = Array.from(line.matchAll(SHELL_WRITE), (match) => match[1] ?? "");
  const changed = written.filter((path) => !/\.(log|out)$/.test(path));
  const words = (line.split(/[|;&]/, 1)[0] ?? "").trim().split(/\s+/);
  const file = (words.at(-1) ?? "").replace(/^["']|["']$/g, "").replace(/^\.\//, "");
  const touched = MAY_TOUCH_FILES.test(command) ? filesTouchedBy(commandsIn(command)) : undefined;
  changed.push(...(touched?.changed ?? []));
  // The output of several commands, or of several files, is not the text of one.
  const single =
    more === undefined && !/&&|\|\||;\s/.test(line) && words.filter((word) => /^[^-].*[./]\w/.test(word)).length < 2;
  const reads = SHELL_READ.test(line) && single && !written.length && /[./]\w/.test(file) && !/\.(log|out)$/.test(file);
  const range = /\d{1,9},\d{1,9}(?=p)/.exec(line)?.[0] ?? (/^(cat|nl|bat) [^|]*$/.test(line) ? "" : "in part");
  return {
    command,
    read: reads ? { path: file, range: range.replace(/(\d+),/, "lines $1-") } : undefined,
    changed,
    removed: touched?.removed,
    reset: touched?.reset,
    rewrote: changed.length > 0 && /^cat\b/.test(line) && !line.includes(">>"),
    target: command,
  };
}

/** The files that a call reads or changes. */
export function pathsIn(call: ToolCall): string[] {
  const { read, changed } = readActivity(call);
  return read ? [read.path] : changed;
}
