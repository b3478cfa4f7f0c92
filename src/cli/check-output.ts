import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { isDatabase } from "../agents/logs/databases.ts";
import { identifyLog } from "../agents/logs/read-log.ts";
import { readRecords } from "../agents/logs/read-records.ts";
import { defaultConfigPath, defaultStore } from "../base/config/home.ts";
import { refuse } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import { LimitError } from "../base/limits.ts";

interface Output {
  flag: string;
  out: string | undefined;
  inputs: (string | undefined)[];
  /** Whether a saved request at that path, of this log format, may be what this command wrote earlier. */
  mayHaveWritten?(request: JsonObject, format: string): boolean;
}

/**
 * Throws if the output path is a folder, lies in a missing folder, or would overwrite an input, the store, the settings or
 * an agent's log. Commands call this before they do any work.
 */
export function checkOutput(output: Output): void {
  const { flag, out, inputs } = output;
  if (!out) return;
  const refusal = (why: string) => refuse(`${flag} ${why}; name another file`);
  if (!existsSync(dirname(out))) throw refusal(`is in ${dirname(out)}, which does not exist`);
  const target = statSync(out, { throwIfNoEntry: false });
  if (!target) return;
  if (target.isDirectory()) throw refusal(`is the folder ${out}`);
  for (const file of [...inputs, defaultStore(), defaultConfigPath()]) {
    const other = file && existsSync(file) ? statSync(file) : undefined;
    if (other?.ino === target.ino && other.dev === target.dev) throw refusal(`would overwrite ${file}`);
  }
  // In `replay --html *.jsonl`, the first log is taken for the output, and is no input.
  const what = target.isFile() && describeIfLog(out, output);
  if (what) throw refusal(`would overwrite ${out}, which is ${what}`);
}

function describeIfLog(file: string, { mayHaveWritten }: Output): string | undefined {
  if (isDatabase(file)) return "a database";
  try {
    const records = readRecords(file, () => {});
    const { format, reader } = identifyLog(records) ?? {};
    if (!format || !reader?.isSavedRequest) return format && `a log of ${format}'s`;
    return mayHaveWritten?.(records[0] ?? {}, format) ? undefined : "a saved request";
  } catch (error) {
    return error instanceof LimitError ? "too large to tell from a log" : undefined;
  }
}
