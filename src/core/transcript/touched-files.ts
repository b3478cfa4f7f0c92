import { posix } from "node:path";
import type { ShellCommand } from "./shell.ts";

/** A folder's name ends with a slash. Any name may be a glob. */
export interface TouchedFiles {
  /** Deleted, or moved away. */
  removed: string[];
  /** Changed by the command, so that the session has not seen their new content. */
  changed: string[];
  /** Folders in which git put other versions of files. */
  reset: string[];
}

export const EVERYWHERE = "./";
const PATH = /^[\w./~@*{][\w./~@*{},-]*$/;

const isFile = (path: string) => /\.[a-z]\w*$|\*/i.test(path);
const asFileOrFolder = (path: string) => (isFile(path) ? path : `${path.replace(/\/$/, "")}/`);

/** What the commands of one script do to files, as far as their words tell. */
export function filesTouchedBy(commands: ShellCommand[]): TouchedFiles {
  const touched: TouchedFiles = { removed: [], changed: [], reset: [] };
  const unstashes = commands.some(({ words }) => words[1] === "stash" && /^(?:pop|apply)$/.test(words[2] ?? ""));
  const stashes = commands.some(({ words }) => words[1] === "stash" && /^(?:push|-.*|)$/.test(words[2] ?? ""));
  if (stashes !== unstashes) touched.reset.push(EVERYWHERE);
  let folder = "";
  for (const { words } of commands) {
    const byGit = words[0] === "git";
    const [program = "", ...rest] = byGit ? words.slice(1) : words;
    const has = (flag: RegExp) => rest.some((word) => flag.test(word));
    const paths = rest
      .filter((word) => PATH.test(word))
      .map((word) => (/^[/~]/.test(word) ? word : posix.join(folder, word)));
    if (program === "cd") folder = paths[0]?.startsWith("/") ? paths[0] : "";
    else if (program === "rm" && !has(/^--cached/))
      touched.removed.push(...(has(/^-\w?r/i) ? paths.map(asFileOrFolder) : paths));
    else if (program === "mv" || program === "cp") {
      if (program === "mv") touched.removed.push(...paths.slice(0, -1).map(asFileOrFolder));
      touched.changed.push(...paths.slice(-1).filter(isFile));
    } else if (/^(?:sed|perl)$/.test(program) && has(/^-\w?i/)) touched.changed.push(...paths.filter(isFile));
    else if (has(/^--write$/)) touched.changed.push(...paths.filter(isFile));
    else if (byGit && program === "reset" && has(/^--hard/)) touched.reset.push(EVERYWHERE);
    else if (byGit && (program === "restore" ? !has(/^--staged/) : program === "checkout" && !has(/^-b/))) {
      touched.changed.push(...paths.filter(isFile));
      // Without "--", the word after `checkout` is a branch, on which any file may differ.
      const folders = paths.filter((path) => !isFile(path)).map(asFileOrFolder);
      const isBranch = program === "checkout" && !has(/^--$/);
      touched.reset.push(...(has(/^\.$/) || (isBranch && folders.length) ? [EVERYWHERE] : folders));
    }
  }
  return touched;
}
