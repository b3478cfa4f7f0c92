import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { home } from "../../base/config/home.ts";

/** Where the built programs are. */
export const programsFolder = (): string => dirname(fileURLToPath(import.meta.url));

/** The program and its arguments. The paths are whole, as an IDE may start the agent with another PATH. */
export const hookArguments = (verb: string, ...more: string[]): [string, ...string[]] => [
  process.execPath,
  join(programsFolder(), "hook.js"),
  verb,
  resolve(home()),
  ...more,
];

const quote = (word: string) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** The same, for a shell. */
const hookCommand = (verb: string, ...more: string[]): string =>
  hookArguments(verb, ...more)
    .map(quote)
    .join(" ");

/** An entry of a list of hooks, in the form that Claude Code and Codex share. */
export const hookEntry = (verb: string, ...more: string[]) => ({
  hooks: [{ type: "command", command: hookCommand(verb, ...more) }],
});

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
