import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { home } from "../../base/config/home.ts";

/** Where the built programs are. */
export const programsFolder = (): string => dirname(fileURLToPath(import.meta.url));

/** This Node, by the link that it was started through, which outlasts an upgrade. The links of fnm last for one shell. */
export function findNode(): string {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "node"));
  const lasting = [process.argv0, ...onPath].filter((path) => isAbsolute(path) && !path.includes("fnm_multishells"));
  return lasting.find((path) => existsSync(path) && realpathSync(path) === process.execPath) ?? process.execPath;
}

/**
 * One of leantail's programs, with its arguments. The paths are whole, as an IDE may start the agent with another PATH.
 * Only once that Node is gone does the one on the PATH stand in.
 */
export function programArguments(program: string, ...args: string[]): [string, ...string[]] {
  const direct: [string, ...string[]] = [findNode(), join(programsFolder(), program), ...args];
  return process.platform === "win32" ? direct : ["/bin/sh", "-c", `exec ${orOnPath('"$0"')} "$@"`, ...direct];
}

const orOnPath = (node: string) => `"$(command -v ${node} || echo node)"`;

export const hookArguments = (verb: string, ...more: string[]): [string, ...string[]] =>
  programArguments("hook.js", verb, resolve(home()), ...more);

export const quote = (word: string): string => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export const CANNOT_RUN =
  "leantail or its Node is gone. Install it again, then run: leantail doctor (or: leantail uninstall)";

/**
 * The same, for a shell. A hook that only shows something has no stand-in for Node, so that its command stays short and
 * the same. Those that start the service have it rewritten.
 */
function hookCommand(verb: string, ...more: string[]): string {
  const node = quote(findNode());
  const rest = [join(programsFolder(), "hook.js"), verb, resolve(home()), ...more].map(quote).join(" ");
  if (verb === "start") return `${orOnPath(node)} ${rest}`;
  if (verb !== "before-prompt") return `${node} ${rest}`;
  return `${orOnPath(node)} ${rest} || test -n "$LEANTAIL_RUN" || echo ${quote(JSON.stringify({ decision: "block", reason: CANNOT_RUN }))}`;
}

/** An entry of a list of hooks, in the form that Claude Code and Codex share. */
export const hookEntry = (verb: string, ...more: string[]) => ({
  hooks: [{ type: "command", command: hookCommand(verb, ...more) }],
});

/** The verb of the hook that a value in an agent's settings runs, if it runs one. */
export const verbIn = (value: unknown): string | undefined => /hook\.js\W+([\w-]+)/.exec(JSON.stringify(value))?.[1];

const WORD = "(?:[\\w./-]+|(?:'[^']*'|\\\\')+)";
const OUR_STATUS_LINE = new RegExp(
  `^${WORD} (?=(?:[\\w./-]*|'[^]*?)hook\\.js)${WORD} status-line ${WORD}(?: (${WORD}))?$`,
);

/** The command for a status line that shows the user's own, if they have one, and then leantail's. */
export function statusLineCommand(existing: string): string {
  const ours = OUR_STATUS_LINE.exec(existing);
  const theirs = ours ? (ours[1] ?? "").replace(/'([^']*)'|\\(')/g, "$1$2") : existing;
  return theirs ? hookCommand("status-line", theirs) : hookCommand("status-line");
}
