import { basename, join } from "node:path";
import { globSync } from "tinyglobby";
import { errorMessage } from "../../base/errors.ts";
import { asString, type JsonObject } from "../../base/json.ts";
import { readRecords } from "../logs/read-records.ts";

// An older opencode keeps each session, message and part in a file of its own.

/** The record that `opencode export` would write. */
export function recordsInStorage(file: string, warn: (message: string) => void): JsonObject[] | undefined {
  if (!/storage[\\/]session[\\/][^\\/]+[\\/]ses_\w+\.json$/.test(file)) return undefined;
  const readOrSkip = (one: string) => {
    try {
      return readRecords(one, warn);
    } catch (error) {
      warn(`${one} is left out: ${errorMessage(error)}`);
      return [];
    }
  };
  const all = (kind: string, owner: string) =>
    globSync("*.json", { cwd: join(file, "../../..", kind, basename(owner, ".json")), absolute: true })
      .sort()
      .flatMap(readOrSkip);
  return [
    {
      info: readOrSkip(file)[0] ?? {},
      messages: all("message", file).map((info) => ({ info, parts: all("part", asString(info.id)) })),
    },
  ];
}
