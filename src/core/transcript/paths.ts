import picomatch from "picomatch";
import { EVERYWHERE } from "./touched-files.ts";

/** Each wildcard of a glob multiplies the time that a match can take. */
const MOST_WILDCARDS = 2;

const withSlashes = (path: string) => (path.includes("\\") ? path.replaceAll("\\", "/") : path);

export const baseName = (path: string): string => path.slice(withSlashes(path).lastIndexOf("/") + 1);

/** Commands name files from the working directory, and tools from the root. A bare name could be in any folder. */
export function sameFile(onePath: string, otherPath: string): boolean {
  const [one, other] = [withSlashes(onePath), withSlashes(otherPath)];
  const endsWith = (long: string, short: string) => short.includes("/") && long.endsWith(`/${short}`);
  return one === other || endsWith(one, other) || endsWith(other, one);
}

/**
 * Whether `name`, a file name, folder or glob from a command, covers this file. The command's working folder is not
 * known, so `name` may be relative to any folder above the file.
 */
export function isNamedBy(file: string, name: string): boolean {
  if (name === EVERYWHERE) return true;
  const [path, named] = [withSlashes(file), withSlashes(name).replace(/^(?:\.{1,2}\/|~\/)+(?=.)/, "")];
  const wildcards = named.split(/[*{]/).length - 1;
  if (wildcards) return wildcards <= MOST_WILDCARDS && picomatch.isMatch(path, [named, `**/${named}`], { dot: true });
  if (!named.includes("/")) return `/${path}`.endsWith(`/${named}`) || path.startsWith(`${named}/`);
  return sameFile(path, named) || `/${path}`.includes(`/${named.replace(/^\/|\/$/g, "")}/`);
}
