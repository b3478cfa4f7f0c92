import { posix } from "node:path";
import type { ShellCommand } from "./shell.ts";

/** What a call did to one file, folder or glob. A folder's name ends with a slash. */
export interface Touch {
  /** In a folder that was `reset`, git put other versions of files. */
  verb: "changed" | "removed" | "moved" | "reset";
  path: string;
  /** Where it was moved. */
  to?: string;
  /** It may not have happened. That is reason to distrust older text of the file, but not to report it. */
  unsure?: boolean;
}

export const EVERYWHERE = "./";
/** Not an option, and with nothing in it that only the shell could work out. */
const PATH = /^(?!-|\{\}$)[^$`\n|;=]+$/;
/** Among the words of a program that also takes a script or a pattern, only these can be told for paths. */
const PLAIN_PATH = /^[\p{L}\p{N}_./~@*{][\p{L}\p{N}_./~@*{},-]*$/u;
const ABSOLUTE = /^(?:[/~]|[a-z]:[/\\])/i;
const REMOVES = /^(?:rm|unlink|rmdir|trash|shred|del|erase|Remove-Item)$/i;
const MOVES = /^(?:mv|move|Move-Item)$/i;
const ONLY_ASKS = /^(?:--dry-run|-n|--no-clobber|-i|--interactive|-WhatIf)$/i;

export const isAbsolute = (path: string): boolean => ABSOLUTE.test(path);
const isFile = (path: string) => /\.[a-z]\w*$|\*/i.test(path);
const asFileOrFolder = (path: string) => (isFile(path) ? path : `${path.replace(/\/$/, "")}/`);
const isKept = (path: string) => /\.\w{1,8}$/.test(path) && !/\.(?:log|out)$/.test(path);
const touch = (verb: Touch["verb"], paths: string[]): Touch[] => paths.map((path) => ({ verb, path }));

/** What the commands of one script do to files, in order, as far as their words tell. */
export function filesTouchedBy(commands: ShellCommand[]): Touch[] {
  const unstashes = commands.some(({ words }) => words[1] === "stash" && /^(?:pop|apply)$/.test(words[2] ?? ""));
  const stashes = commands.some(({ words }) => words[1] === "stash" && /^(?:push|-.*|)$/.test(words[2] ?? ""));
  const touches = stashes === unstashes ? [] : touch("reset", [EVERYWHERE]);
  let folder = "";
  const locate = (word: string) => (isAbsolute(word) ? word : posix.join(folder, word.replaceAll("\\ ", " ")));
  for (const { words, writes, conditional } of commands) {
    if (words[0] === "cd") folder = words[1]?.startsWith("/") && PATH.test(words[1]) ? words[1] : "";
    const written = [...writes, ...(words[0] === "tee" ? words.slice(1) : [])].filter((word) => PATH.test(word));
    const own = [...touch("changed", written.filter(isKept).map(locate)), ...touchedByProgram(words, locate)];
    touches.push(...(conditional ? own.map((one) => ({ ...one, unsure: true })) : own));
  }
  return touches;
}

function touchedByProgram(words: string[], locate: (word: string) => string): Touch[] {
  const byGit = words[0] === "git";
  const [program = "", ...rest] = byGit ? words.slice(1) : words;
  const has = (flag: RegExp) => rest.some((word) => flag.test(word));
  const named = (pattern: RegExp, among = rest) => among.filter((word) => pattern.test(word)).map(locate);
  const unsure = has(ONLY_ASKS);

  if (REMOVES.test(program)) {
    if (has(/^--cached/) || (program === "shred" && !has(/^-\w*u/))) return [];
    // The options of Windows' `del` start with a slash.
    const paths = named(PATH).filter((path) => !/^\/[a-z]$/i.test(path));
    const removed = has(/^-\w?r|^--recursive/i) || program === "rmdir" ? paths.map(asFileOrFolder) : paths;
    return touch("removed", removed).map((one) => ({ ...one, unsure }));
  }
  if (MOVES.test(program) || program === "cp") {
    const operands = rest.filter((word) => !word.startsWith("-"));
    const folder = rest.includes("-t") ? rest[rest.indexOf("-t") + 1] : undefined;
    const target = folder ?? operands.at(-1) ?? "";
    const sources = operands.filter((word) => word !== target);
    const to = PATH.test(target) ? locate(target) : target;
    if (program === "cp") return touch("changed", PATH.test(target) && isFile(to) ? [to] : []);
    return named(PATH, sources).map((path) => ({ verb: "moved", path, to, unsure }));
  }
  const paths = named(PLAIN_PATH);
  const editsInPlace = /^(?:g?sed|perl)$/.test(program) && has(/^-\w?i|^--in-place/);
  if (editsInPlace || has(/^--write$/)) return touch("changed", paths.filter(isFile));
  if (byGit && program === "reset" && has(/^--hard/)) return touch("reset", [EVERYWHERE]);
  if (!byGit || !(program === "restore" ? !has(/^--staged/) : program === "checkout" && !has(/^-b/))) return [];
  // Without "--", the word after `checkout` is a branch, on which any file may differ.
  const folders = paths.filter((path) => !isFile(path)).map(asFileOrFolder);
  const isBranch = program === "checkout" && !has(/^--$/);
  return [
    ...touch("changed", paths.filter(isFile)),
    ...touch("reset", has(/^\.$/) || (isBranch && folders.length) ? [EVERYWHERE] : folders),
  ];
}

/** The files that have new content after these touches. */
export function changedBy(touches: Touch[]): string[] {
  const changed = new Set<string>();
  for (const { verb, path, to = "", unsure } of touches) {
    if (verb === "changed") changed.add(path);
    else if (verb !== "reset" && !unsure) changed.delete(path);
    if (verb === "moved" && isFile(to) && PATH.test(to)) changed.add(to);
  }
  return [...changed];
}
