import { stripControlCodes } from "../base/log-line.ts";
import { onceInAWhile } from "../base/once-in-a-while.ts";

export function print(...lines: string[]): void {
  process.stdout.write(`${stripControlCodes(lines.join("\n"))}\n`);
}

/** Returns the text unchanged if stdout is a pipe or a file, and without escape codes if it is a terminal. */
export const forStdout = (text: string): string => (process.stdout.isTTY ? stripControlCodes(text) : text);

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** One line on stderr: a warning, or why a command failed. */
export function tell(message: string): void {
  process.stderr.write(`leantail: ${stripControlCodes(message).trim().split("\n").join(" ")}\n`);
}

export const warn = onceInAWhile(tell);

export const indent = (text: string): string => text.replace(/^(?=.)/gm, "    ");

/** Formats a table. The first `left` columns are aligned left, and the rest, which hold figures, are aligned right. */
export function table(rows: string[][], left = 1): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  const pad = (cell: string, column: number) => cell[column < left ? "padEnd" : "padStart"](widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** Shows a bar on a terminal while the work runs, and nothing in a pipe. */
export async function withProgress<T>(
  label: string,
  total: number,
  work: (step: () => void) => Promise<T>,
): Promise<T> {
  const { SingleBar } = await import("cli-progress");
  const bar = new SingleBar({
    format: "{bar} {percentage}% {label}",
    clearOnComplete: true,
    linewrap: true,
    barsize: 24,
  });
  bar.start(total, 0, { label: stripControlCodes(label).slice(0, 45) });
  try {
    return await work(() => bar.increment());
  } finally {
    bar.stop();
  }
}
