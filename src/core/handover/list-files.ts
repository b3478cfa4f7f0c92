import { lastOfEach } from "../../base/lists.ts";
import { formatCount, oneLine } from "../../base/text.ts";
import { followFiles } from "../summary/conversation/file-lines.ts";
import type { SummarySource } from "../summary/source.ts";
import { quote } from "../transcript/quote.ts";
import { estimateTokens } from "../transcript/tokens.ts";

/** What has become of a file on disk since its session ended. Undefined where nobody can tell. */
export type CheckFile = (path: string) => "same" | "changed" | "gone" | undefined;

const PATH_LENGTH = 220;

/** The files that a session changed, and those of its files that are no longer as it left them. */
export function listFiles(source: SummarySource, budget: number, checkFile?: CheckFile): string[] {
  const show = (path: string) => oneLine(quote(source.shortenPaths(path)), PATH_LENGTH);
  const entries = followFiles(source.calls).toSorted((a, b) => b.call.message.index - a.call.message.index);
  const having = (verb: string) =>
    entries.filter((one) => one.verb === verb).map(({ path, to }) => `${show(path)}${to ? ` to ${show(to)}` : ""}`);
  const states = lastOfEach(entries, ({ path }) => show(path))
    .filter(({ verb }) => verb === "read" || verb === "changed")
    .map(({ path }) => ({ path: show(path), state: checkFile?.(path) }));
  const since = (wanted: ReturnType<CheckFile>) =>
    states.filter(({ state }) => state === wanted).map(({ path }) => path);
  const lists = Object.entries({
    "Changed in the session, the latest first": having("changed"),
    Moved: having("moved"),
    Removed: having("removed"),
    "Changed on disk since the session, so read them again": since("changed"),
    "No longer on disk": since("gone"),
    "Not found by the name that the session used, so not compared": checkFile ? since(undefined) : [],
  }).filter(([, paths]) => paths.length);

  const written = new Map<string, string>();
  let left = budget;
  // Short lists go first, and leave what they do not need to the long ones.
  for (const [place, [title, paths]] of lists.toSorted((a, b) => a[1].length - b[1].length).entries()) {
    const share = left / (lists.length - place);
    let used = estimateTokens(title);
    const shown = paths.filter((path) => {
      used += estimateTokens(`${path}, `);
      return used <= share;
    });
    const rest = paths.length - shown.length;
    const line = `- ${title}: ${[...shown, ...(rest ? [`${formatCount(rest)} not named`] : [])].join(", ")}`;
    written.set(title, line);
    left -= estimateTokens(line);
  }
  const lines = lists.flatMap(([title]) => written.get(title) ?? []);
  if (!states.length || (checkFile && states.some(({ state }) => state !== "same"))) return lines;
  const verdict = checkFile
    ? "None of the files that it is known to have read or changed has changed on disk since."
    : "Its folder is not known on this machine, so its files were not compared with the disk.";
  return [...lines, `- ${verdict}`];
}
