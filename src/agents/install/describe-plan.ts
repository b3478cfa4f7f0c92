import { diffLines } from "diff";
import { redact } from "../../base/redact.ts";
import { withoutPasses } from "../service/service-urls.ts";
import type { Plan } from "./carry-out.ts";
import type { Write } from "./redo-changes.ts";

/** A quoted text, with what follows it where it is a name. */
const QUOTED = /(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')(\s*[:=])?/g;

/** A changed line may hold a password of any shape beside what changes, so the values that stay are not shown. */
function describeChanges({ before = "", after = "" }: Write): string[] {
  const changes = diffLines(before, after, { ignoreNewlineAtEof: true }).filter((one) => one.added || one.removed);
  const quotedIn = (side: "added" | "removed") =>
    new Set(changes.flatMap((one) => (one[side] && one.value.match(QUOTED)) || []));
  const [gone, come] = [quotedIn("removed"), quotedIn("added")];
  const hide = (text: string, isName?: string) => (!isName && gone.has(text) && come.has(text) ? '"…"' : text);
  return changes.flatMap(({ added, value }) =>
    value
      .replace(QUOTED, hide)
      .replace(/\r?\n$/, "")
      .split(/\r?\n/)
      .map((line) => `  ${added ? "+" : "-"} ${redact(withoutPasses(line))}`),
  );
}

/** The lines that would change, file by file. */
export const describeWrites = ({ writes }: Plan): string[] =>
  writes.flatMap((write) =>
    write.after === undefined
      ? [`${write.file}: removed`, ""]
      : [`${write.file}${write.before === undefined ? " (new)" : ""}:`, ...describeChanges(write), ""],
  );
