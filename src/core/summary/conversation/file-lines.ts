import { groupBy } from "../../../base/lists.ts";
import { formatCount, oneLine } from "../../../base/text.ts";
import { readActivity } from "../../transcript/activity.ts";
import { readOutcome } from "../../transcript/outcome.ts";
import { baseName, isNamedBy, sameFile } from "../../transcript/paths.ts";
import { quote } from "../../transcript/quote.ts";
import type { Touch } from "../../transcript/touched-files.ts";
import type { ToolCall } from "../../transcript/transcript.ts";
import type { SummarySource } from "../source.ts";
import { workLine } from "./events.ts";
import { type Line, WORTH } from "./line.ts";

type Entry = Omit<Touch, "verb"> & { verb: Touch["verb"] | "read"; call: ToolCall };

const LENGTHS = [240, 1000];
const PATH_LENGTH = 220;
/** Each touch is compared with the entries so far, so of a span with more only the newest are followed. */
const MOST_COMPARED = 300;

/** Whether the result shows no sign that the call was refused, broke off or is still at work. */
const wentThrough = ({ results }: ToolCall): boolean =>
  results.length > 0 && results.every((result) => (readOutcome(result).verdict ?? "ok") === "ok");

/** The files that these calls read, changed, moved and removed. Each is listed by what became of it in the end. */
export function followFiles(calls: ToolCall[]): Entry[] {
  const entries: Entry[] = [];
  const drop = (isOutdated: (entry: Entry) => boolean) =>
    entries.push(...entries.splice(-MOST_COMPARED).filter((entry) => !isOutdated(entry)));
  for (const call of calls.filter(wentThrough)) {
    const { read, touches } = readActivity(call);
    if (read && !entries.slice(-MOST_COMPARED).some(({ path }) => sameFile(path, read.path)))
      entries.push({ verb: "read", path: read.path, call });
    for (const touch of touches.filter(({ verb, unsure }) => verb !== "reset" && !unsure)) {
      const { verb, path } = touch;
      // A bare name could be in any folder, so it takes other files off the list only when it removes them.
      const covers = verb === "removed" ? isNamedBy : sameFile;
      const known = entries.findLast((entry) => entry.verb === verb && sameFile(entry.path, path));
      if (known && verb === "changed") known.call = call;
      else {
        drop(
          (entry) => entry.verb !== "moved" && (verb !== "moved" || entry.verb === "read") && covers(entry.path, path),
        );
        entries.push({ ...touch, call });
      }
    }
  }
  return entries;
}

export function digestFiles(calls: ToolCall[], source: SummarySource): Line[] {
  const byVerb = groupBy(followFiles(calls), ({ verb }) => verb);
  return (["read", "removed", "changed", "moved"] as const).flatMap((verb) =>
    listLine(verb, byVerb.get(verb) ?? [], source),
  );
}

/** One line for all these files. It is placed at the last message that touched any of them. */
function listLine(verb: Entry["verb"], entries: Entry[], { shortenPaths }: SummarySource): Line[] {
  const [last] = entries.toSorted((a, b) => b.call.message.index - a.call.message.index);
  if (!last) return [];
  const show = (path: string) => oneLine(quote(shortenPaths(path)), PATH_LENGTH);
  const shown = entries.map(({ path, to }) => ({ path: show(path), to: to && show(to) }));
  const within = (length: number) => {
    let count = 1;
    while (count < shown.length && writeList(shown.slice(0, count + 1)).length <= length) count++;
    const more = count < shown.length ? ` and ${formatCount(shown.length - count)} more` : "";
    return `${verb} ${writeList(shown.slice(0, count))}${more}`;
  };
  const worths = verb === "read" ? [WORTH.read] : WORTH.changed;
  return [
    workLine(last.call.message, `${verb} ${writeList(shown)}`, LENGTHS.slice(0, worths.length).map(within), worths),
  ];
}

/** Files of one folder share its name, and files that went to one place share that. */
function writeList(files: { path: string; to?: string }[]): string {
  const inFolders = (paths: string[]) =>
    Array.from(
      groupBy(paths, (path) => path.slice(0, path.length - baseName(path).length)),
      ([folder, some]) => (folder && some.length > 1 ? `${folder}{${some.map(baseName)}}` : some.join(" ")),
    ).join(" ");
  return Array.from(
    groupBy(files, ({ to }) => to),
    ([to, some]) => `${inFolders(some.map(({ path }) => path))}${to ? ` to ${to}` : ""}`,
  ).join(", ");
}
