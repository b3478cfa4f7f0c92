import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { evalsFolder, makeHome } from "../../../base/config/home.ts";
import { refuse } from "../../../base/errors.ts";
import { isObject, type JsonObject, tryParse } from "../../../base/json.ts";
import { replaceFile } from "../../../base/replace-file.ts";
import { hashText } from "../../../core/transcript/hash.ts";

/** The questions on one history, and all that a model has answered of them, so that nothing is paid for twice. */
export class SavedWork {
  readonly file: string;
  readonly #results: JsonObject;

  constructor(history: string) {
    this.file = join(evalsFolder(), `${hashText(history)}.json`);
    const saved = existsSync(this.file) ? tryParse(new TextDecoder().decode(readFileSync(this.file))) : {};
    if (!isObject(saved)) throw refuse(`${this.file} is not valid JSON; mend it or delete it`);
    this.#results = saved;
  }

  get steps(): number {
    return Object.keys(this.#results).length;
  }

  /** Does a step, unless it has been done with the same inputs. */
  async once<Result>(step: string, inputs: unknown[], work: () => Promise<Result>): Promise<Result> {
    const key = `${step} ${hashText(JSON.stringify(inputs))}`;
    if (key in this.#results) return this.#results[key] as Result;
    const result = await work();
    this.#results[key] = result;
    makeHome();
    mkdirSync(evalsFolder(), { recursive: true, mode: 0o700 });
    replaceFile(this.file, JSON.stringify(this.#results, null, 2));
    return result;
  }
}
