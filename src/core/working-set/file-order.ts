import { groupBy, sum } from "../../base/lists.ts";
import type { FileEvent } from "./file-events.ts";
import { DISTINCTIVE, GAP, joinPassages, type Passage } from "./passages.ts";

const ELSEWHERE = `${GAP} elsewhere in the file:`;
/** How many of an event's lines are looked for in earlier events, and in how many of those. */
const MOST_PROBES = 6;
const MOST_EARLIER = 40;

/** Line `n` of an event stands at `start + n * step`. An edit's lines all fit in the room of the line that they replace. */
interface Place {
  start: number;
  step: number;
}

/** The passages of one file as one text, in the file's order. Those whose place is not known follow, and say so. */
export function inFileOrder(passages: Passage[], events: FileEvent[]): string {
  const places = placeEvents(
    events.slice(
      Math.max(
        0,
        events.findLastIndex(({ whole }) => whole),
      ),
    ),
  );
  const runs = [...groupBy(passages, ({ event }) => event)].flatMap(([event, own]) => {
    const place = places.get(event);
    let line = 0;
    const texts = joinPassages(own).split(new RegExp(`^${GAP}$`, "m"));
    return texts.flatMap((piece) => {
      const text = piece.replace(/^\n|\n$/g, "");
      if (!text.trim()) return [];
      const lines = text.split("\n");
      const start = findStart(lines, event.lines, line) ?? line;
      line = start + 1;
      return [
        { text, event, opensFile: piece === texts[0] && event.whole, at: place && place.start + start * place.step },
      ];
    });
  });
  const placed = runs.filter(({ at }) => at !== undefined).sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
  // The hunks of one patch are in order among themselves.
  const unplaced = groupBy(
    runs.filter(({ at }) => at === undefined),
    ({ event }) => event.call,
  );
  const groups = [placed, ...unplaced.values()].filter(({ length }) => length);
  const text = groups.map((group) => group.map((run) => run.text).join(`\n${GAP}\n`)).join(`\n${ELSEWHERE}\n`);
  return groups[0]?.[0]?.opensFile ? text : `${GAP}\n${text}`;
}

/** Where these lines start among others, by the first of them that stands there. */
function findStart(lines: string[], among: string[], from = 0): number | undefined {
  const probes = [...lines.entries()].filter(([, line]) => DISTINCTIVE.test(line)).slice(0, MOST_PROBES);
  // A line that stands there once says more than one that recurs.
  const found = probes.map(([offset, line]) => ({
    offset,
    at: among.indexOf(line, from),
    last: among.lastIndexOf(line),
  }));
  const best = found.find(({ at, last }) => at >= 0 && at === last);
  return best && best.at - best.offset;
}

/** Where the text that an edit replaces starts. It may start in the middle of a line. */
function findReplaced({ replaced }: FileEvent, among: string[]): number | undefined {
  const [text, old] = [among.join("\n"), replaced.join("\n")];
  const at = old.trim() ? text.indexOf(old) : -1;
  return at < 0 ? findStart(replaced, among) : text.slice(0, at).split("\n").length - 1;
}

function placeEvents(events: FileEvent[]): Map<FileEvent, Place> {
  const places = new Map<FileEvent, Place>();
  for (const event of events) {
    const place = event.whole ? { start: 1, step: 1 } : placeAmong(event, [...places]);
    if (place) places.set(event, place);
  }
  return places;
}

function placeAmong(event: FileEvent, earlier: [FileEvent, Place][]): Place | undefined {
  const isEdit = event.kind === "edit";
  // A read is placed by the lines that it shares with a read or a write, whose steps are whole lines.
  for (const [other, { start, step }] of earlier
    .filter(([, place]) => isEdit || place.step === 1)
    .slice(-MOST_EARLIER)
    .reverse()) {
    const line = isEdit ? findReplaced(event, other.lines) : findStart(event.lines, other.lines);
    if (line !== undefined) return { start: start + line * step, step: isEdit ? step / (event.lines.length + 1) : 1 };
  }
  const { firstLine } = event;
  if (firstLine === undefined) return undefined;
  // The edits above it have moved its numbers since the earlier reads.
  const above = earlier.filter(([{ kind }, { start }]) => kind === "edit" && start < firstLine);
  return { start: firstLine - sum(above, ([{ lines, replaced }]) => lines.length - replaced.length), step: 1 };
}
