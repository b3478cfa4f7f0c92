import { asArray, asString, asText, type JsonObject, tryParse } from "../../base/json.ts";
import { oneLine, slice } from "../../base/text.ts";
import type { ToolKind } from "./conventions.ts";
import { remember } from "./notes.ts";
import { quote } from "./quote.ts";
import { commandsIn } from "./shell.ts";
import { changedBy, filesTouchedBy, type Touch } from "./touched-files.ts";
import type { ToolCall } from "./transcript.ts";

/** What a tool call did, as far as its name and arguments tell. */
export interface Activity {
  command?: string;
  /** The file that it read. `range` is empty where it read all of it. */
  read?: { path: string; range: string };
  /** What it did to files, in order. */
  touches: Touch[];
  /** The files that it changed, and did not then take away. */
  changed: string[];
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
const PATCHED_FILE =
  /\*\*\* (Update|Add|Delete) File: ((?:[^\r\n"\\]|\\(?![nr"])){1,300})(?:\r?\n\*\*\* Move to: ([^\r\n"]{1,300}))?/g;
const SHELL_READ = /^(?:cat|nl|head|tail|bat|sed -n)\s/;
const DELETE_TOOL = /^(delete|remove)_?file$/i;
const MOVE_TOOL = /^(move|rename)_?file$/i;
const SEARCH_TOOL = /^(grep|glob|find|rg|search_file_content|grep_search)$/i;
export const REPORT_TOOL = /^(task|agent|spawn_agent|wait_agent|delegate_task|task_?output)$/i;
const PURPOSES: Record<ToolKind, string> = {
  todo: "to-do list",
  task: "to-do list",
  plan: "plan",
  answer: "a question to the user",
  handBack: "to the user",
  skill: "loading",
};
const RANGE_KEY = /offset|limit|range|^(?:start|end|max|num)_?(?:lines?|bytes?)|^(?:lines|head|tail|pages?)$/i;
// Most commands touch no file, and need not be parsed.
const MAY_TOUCH_FILES =
  /\b(?:rm|rmdir|unlink|trash|shred|del|erase|mv|move|cp|tee|restore|checkout|reset|stash|g?sed|perl|(?:Re)?move-Item)\b|--write|>(?!&)/i;
const MAX_COMMAND = 2000;
const MAX_SCRIPT = 20_000;
const MAX_PATH = 1000;
const MAX_PATCHED = 500;

export const readActivity = remember(({ part }: ToolCall) => parseActivity(part.tool, part.input));

/** For example ``Bash `npm test` ``. It is safe to print in a view. */
export function labelCall(call: ToolCall | undefined, length = 120): string {
  if (!call) return "tool";
  const script = call.message.conventions.namesByPurpose && readScript(call);
  const target = oneLine(quote(script || readActivity(call).target), length);
  return `${oneLine(quote(nameTool(call)), 130)}${target && ` \`${target}\``}`;
}

/** The name of a call's tool, or for a reader with other tools, a few words for what it does. */
export function nameTool(call: ToolCall): string {
  const { tool } = call.part;
  if (!call.message.conventions.namesByPurpose) return tool;
  const { command, read, touches } = readActivity(call);
  if (call.kind) return PURPOSES[call.kind];
  if (command) return "command";
  if (read || touches.length) return read ? "reading" : "editing";
  if (REPORT_TOOL.test(tool)) return "sub-agent";
  if (SEARCH_TOOL.test(tool)) return "searching for";
  const words = tool.replace(/^mcp_+/, "").replace(/(?<=[a-z])(?=[A-Z])|[_.-]+/g, " ");
  return `(${words.toLowerCase().trim()})`;
}

/** The command line of a shell call, further than `command` keeps it. Codex wraps its commands in JavaScript. */
export function readScript(call: ToolCall): string {
  return readActivity(call).command ? findScript(call.part.tool, call.part.input) : "";
}

function findCommand(input: JsonObject): string {
  const given = input.command ?? input.cmd ?? input.commands;
  return asString(given) || asArray(given).map(asText).join(" ");
}

function findScript(tool: string, input: JsonObject): string {
  const script = slice(findCommand(input) || (tool === "exec" ? findPatch(input) : ""), 0, MAX_SCRIPT);
  if (tool !== "exec") return script;
  const wrapped = Array.from(script.matchAll(/\bcmd"?: ?("(?:\\.|[^"\\])*")/g), ([, text = ""]) => tryParse(text));
  return wrapped.map(asString).join("\n") || script;
}

/** A tool's name without the prefix of its MCP server. */
export const bareName = (tool: string): string => tool.slice(tool.lastIndexOf("__") + 1).replace(/^_/, "");

const firstString = (input: JsonObject, keys: string[]) => keys.map((key) => asString(input[key])).find(Boolean);

const findPatch = (input: JsonObject) => firstString(input, ["input", "patch", "patchText"]) ?? findCommand(input);

const touching = (touches: Touch[], target: string): Activity => ({
  touches,
  changed: changedBy(touches),
  rewrote: false,
  target,
});

function touchesOfPatch(patch: string): Touch[] {
  return Array.from(patch.matchAll(PATCHED_FILE), ([, verb, path = "", to]): Touch => {
    return to ? { verb: "moved", path, to } : { verb: verb === "Delete" ? "removed" : "changed", path };
  }).slice(0, MAX_PATCHED);
}

function parseActivity(tool: string, input: JsonObject): Activity {
  const path = slice(firstString(input, PATH_KEYS) ?? "", 0, MAX_PATH);
  const command = findCommand(input);
  // The text editor tools take their action as `command`.
  const action = path && /^\w+$/.test(command) ? command : bareName(tool);
  const patched = touchesOfPatch(findPatch(input));

  if (patched.length) return touching(patched, patched.map((one) => one.path).join(" "));
  if (path && DELETE_TOOL.test(action)) return touching([{ verb: "removed", path }], path);
  if (MOVE_TOOL.test(action)) {
    const from = firstString(input, ["source", "src", "from", "old_path"]) ?? path;
    const to = firstString(input, ["destination", "dest", "to", "new_path"]);
    if (from && to) return touching([{ verb: "moved", path: from, to }], slice(from, 0, MAX_PATH));
  }
  if (path && READ_TOOL.test(action)) {
    const keys = Object.keys(input).filter((key) => RANGE_KEY.test(key) && input[key] != null);
    // No hash covers the order of the keys. This one puts an offset before its limit, and a start before its end.
    const range = keys
      .sort()
      .reverse()
      .map((key) => `${key} ${asText(input[key])}`);
    return { ...touching([], path), read: { path, range: range.join(", ") } };
  }
  if (path && (WRITE_TOOL.test(action) || EDIT_TOOL.test(action) || EDIT_TOOL.test(tool))) {
    return { ...touching([{ verb: "changed", path }], path), rewrote: WRITE_TOOL.test(action) };
  }
  const given = command || (tool === "exec" ? findPatch(input) : "");
  if (given) return readCommand(slice(given, 0, MAX_COMMAND), findScript(tool, input));
  return touching([], slice(firstString(input, TARGET_KEYS) ?? path, 0, MAX_COMMAND));
}

function readCommand(command: string, script: string): Activity {
  const [line = "", more] = command
    .replace(/^(?:ba|z)?sh -l?c |^cd [^&\n]+&& /, "")
    .trim()
    .split("\n", 2);
  const words = (line.split(/[|;&]/, 1)[0] ?? "").trim().split(/\s+/);
  const file = (words.at(-1) ?? "").replace(/^["']|["']$/g, "").replace(/^\.\//, "");
  const activity = touching(MAY_TOUCH_FILES.test(script) ? filesTouchedBy(commandsIn(script)) : [], command);
  // The output of several commands, or of several files, is not the text of one.
  const single =
    more === undefined && !/&&|\|\||;\s/.test(line) && words.filter((word) => /^[^-].*[./]\w/.test(word)).length < 2;
  const prints = SHELL_READ.test(line) && single && !activity.touches.length && !/[>*]/.test(file);
  const reads = prints && /[./]\w/.test(file) && !/\.(log|out)$/.test(file);
  const range = /\d{1,9},\d{1,9}(?=p)/.exec(line)?.[0] ?? (/^(cat|nl|bat) [^|]*$/.test(line) ? "" : "in part");
  return {
    ...activity,
    command,
    read: reads ? { path: file, range: range.replace(/(\d+),/, "lines $1-") } : undefined,
    rewrote: activity.changed.length > 0 && /^cat\b/.test(line) && !line.includes(">>"),
  };
}

/** The files that a call reads or changes. */
export function pathsIn(call: ToolCall): string[] {
  const { read, changed } = readActivity(call);
  return read ? [read.path] : changed;
}
