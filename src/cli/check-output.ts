import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { defaultConfigPath, defaultStore } from "../config/home.ts";
import { LeantailError } from "../util/errors.ts";

/**
 * Throws if the output path is a folder, lies in a missing folder, or would overwrite an input, the store or the
 * settings. Commands call this before they do any work.
 */
export function checkOutput(flag: string, out: string | undefined, inputs: (string | undefined)[]): void {
  if (!out) return;
  const refusal = (why: string) => new LeantailError("invalid_input", `${flag} ${why}; name another file`);
  if (!existsSync(dirname(out))) throw refusal(`is in ${dirname(out)}, which does not exist`);
  const target = statSync(out, { throwIfNoEntry: false });
  if (!target) return;
  if (target.isDirectory()) throw refusal(`is the folder ${out}`);
  for (const file of [...inputs, defaultStore(), defaultConfigPath()]) {
    const other = file && existsSync(file) ? statSync(file) : undefined;
    if (other?.ino === target.ino && other.dev === target.dev) throw refusal(`would overwrite ${file}`);
  }
}
