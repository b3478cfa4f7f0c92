import { basename } from "node:path";
import { readLogFile, withoutRepeats } from "../agents/logs/read-log.ts";
import { type Recording, withModel } from "../agents/logs/recording.ts";
import { parseConfig } from "../base/config/parse-config.ts";
import type { Config } from "../base/config/schema.ts";
import { errorMessage } from "../base/errors.ts";
import { loadConfig } from "./load-config.ts";
import { tell, warn, withProgress } from "./output.ts";

/**
 * The user's settings without the summary model, because playing a log must not call a model. Nor does it draw a lot, and
 * every log is played under the same settings, whatever its folder.
 */
export const offlineConfig = (): Config => ({
  ...loadConfig(),
  compare: 0,
  auxiliary: parseConfig({}).config.auxiliary,
  projects: {},
});

/**
 * Runs `work` on each log, with a progress bar that has `steps` steps for each model call. If a log fails, the error is
 * printed and the remaining logs are still processed.
 */
export async function forEachLog<Result>(
  { files, model, steps }: { files: string[]; model?: string; steps: number },
  work: (recording: Recording, step: () => void) => Promise<Result>,
): Promise<({ file: string; format: string } & Result)[]> {
  const results = [];
  const unique = withoutRepeats(files);
  for (const [index, file] of unique.entries()) {
    try {
      for (const log of readLogFile(file, warn)) {
        const label = `${index + 1}/${unique.length} ${basename(file)}`;
        const result = await withProgress(label, log.calls.length * steps, (step) => work(withModel(log, model), step));
        results.push({ file, format: log.format, ...result });
      }
    } catch (error) {
      tell(errorMessage(error));
      process.exitCode = 1;
    }
  }
  return results;
}
