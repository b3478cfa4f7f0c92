import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../../base/config/compaction-points.ts";
import { errorMessage, LeantailError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { groupBy } from "../../base/lists.ts";
import { FORMATS } from "../../formats/index.ts";
import { agentOfLog, LOGS } from "../index.ts";
import { TRAITS } from "../traits.ts";
import { isDatabase, recordsInDatabase, sessionsInDatabase } from "./databases.ts";
import { readRecords } from "./read-records.ts";
import { type LogReader, type Origin, type Recording, withSoundCounts } from "./recording.ts";
import { savedRequest } from "./saved-request.ts";

/** A file is read by the first reader in this list that recognises it. */
const READERS = [
  ...LOGS.flatMap(({ format, readers }) => readers.map((reader) => ({ format, reader }))),
  ...FORMATS.map((format) => ({ format, reader: savedRequest(format) })),
];

/** A file, or one session of a database. */
export interface LogSource {
  file: string;
  session?: string;
  /** When it was last written. */
  at: number;
}

export interface Log extends Recording {
  format: string;
  origin: Origin;
}

export function cannotRead({ file, session }: Omit<LogSource, "at">, cause: unknown): LeantailError {
  const what = session ? `session ${session} of ${file}` : file;
  return new LeantailError("invalid_input", `cannot read ${what}: ${errorMessage(cause)}`, { cause });
}

/** Runs `work`, and adds the name of the file to any error that it throws. */
export function reading<T>(source: Omit<LogSource, "at">, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw cannotRead(source, error);
  }
}

export function sourcesIn(file: string): LogSource[] {
  return reading({ file }, () => {
    const stats = statSync(file);
    if (stats.isDirectory()) throw new Error(`it is a folder; name its files, as in ${join(file, "*")}`);
    return isDatabase(file) ? sessionsInDatabase(file).map((one) => ({ file, ...one })) : [{ file, at: stats.mtimeMs }];
  });
}

/** Like `sourcesIn`, but if the file cannot be opened, it gives `skip` the reason and returns no sources. */
export function sourcesOrSkip(file: string, skip: (why: string) => void): LogSource[] {
  try {
    return sourcesIn(file);
  } catch (error) {
    skip(errorMessage(error));
    return [];
  }
}

/** A file that is named twice, under any path, counts once. */
export function withoutRepeats(files: string[]): string[] {
  const identify = (file: string) => {
    const stats = existsSync(file) ? statSync(file, { bigint: true }) : undefined;
    return stats?.ino ? `${stats.dev} ${stats.ino}` : file;
  };
  return Array.from(groupBy(files, identify).values(), ([first = ""]) => first);
}

export function loadRecords({ file, session }: LogSource, warn: (message: string) => void): JsonObject[] {
  if (session !== undefined) return recordsInDatabase(file, session);
  return LOGS.map(({ gather }) => gather?.(file, warn)).find(Boolean) ?? readRecords(file, warn);
}

/** A format is detected from the content, not from the file's name. */
export const identifyLog = (records: JsonObject[]): { format: string; reader: LogReader } | undefined =>
  READERS.find(({ reader }) => reader.matches(records));

function findClient(format: string): Client | undefined {
  const agent = agentOfLog(format);
  return agent ? { agent, compacts: TRAITS.find(({ name }) => name === agent)?.compacts } : undefined;
}

/** The sessions in a log or a saved request, except those with no messages. */
export function parseLogs(records: JsonObject[]): Log[] {
  const { format, reader } = identifyLog(records) ?? {};
  if (!format || !reader) throw new Error("it is neither a saved request nor a log of an agent that leantail knows");
  const client = findClient(format);
  return (reader.split?.(records) ?? [records])
    .map((own) => ({ format, client, origin: reader.readOrigin?.(own) ?? {}, ...withSoundCounts(reader.read(own)) }))
    .filter(({ items }) => items.length);
}

export const NO_MESSAGES = "it holds no messages";

/** Every session in a file, which must hold at least one. */
export function readLogFile(file: string, warn: (message: string) => void): [Log, ...Log[]] {
  const [first, ...rest] = sourcesIn(file).flatMap((source) =>
    reading(source, () => parseLogs(loadRecords(source, warn))),
  );
  if (!first) throw cannotRead({ file }, NO_MESSAGES);
  return [first, ...rest];
}
