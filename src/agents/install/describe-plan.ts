import { diffLines } from "diff";
import { redact } from "../../base/redact.ts";
import type { Plan } from "./carry-out.ts";

/** The lines that would change, file by file. A changed line may hold a key beside what changes, so keys are masked. */
export function describeWrites({ writes }: Plan): string[] {
  return writes.flatMap(({ file, before, after }) => {
    if (after === undefined) return [`${file}: removed`, ""];
    const lines = diffLines(before ?? "", after, { ignoreNewlineAtEof: true })
      .filter(({ added, removed }) => added || removed)
      .flatMap(({ added, value }) =>
        value
          .replace(/\r?\n$/, "")
          .split(/\r?\n/)
          .map((line) => `  ${added ? "+" : "-"} ${redact(line)}`),
      );
    return [`${file}${before === undefined ? " (new)" : ""}:`, ...lines, ""];
  });
}
