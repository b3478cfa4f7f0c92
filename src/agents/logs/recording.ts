import type { Client } from "../../base/config/compaction-points.ts";
import { asNumber, asString, type JsonObject, omit } from "../../base/json.ts";
import { type Usage, wholeCounts } from "../../formats/codec.ts";
import { type Format, wireCodecFor } from "../../formats/index.ts";
import type { Where } from "../agent.ts";

/** What a log has of a call's usage. `promptTokens` is 0 where it does not say, and any other count is unset. */
export type LoggedUsage = Pick<Usage, "promptTokens"> & Partial<Usage>;

export interface RecordedCall extends LoggedUsage {
  /** When the request was sent. */
  at: number;
  model: string;
  /** How many items of the history the request held. */
  length: number;
  /** The agent compacted its history just before it. */
  followsCompaction?: boolean;
  /** The log says that the agent compacted just after it, without being asked to. */
  setsOffCompaction?: boolean;
  /** Stays the same in the copy of this call that a fork's log holds. */
  id?: string;
}

/** Where a session came from, as far as its log says. */
export interface Origin {
  /** The agent's own id for it. */
  id?: string;
  /** It may open with a copy of another session's history. */
  mayBeFork?: boolean;
  isSubAgent?: boolean;
  /** The folder that the agent worked in. */
  folder?: string;
  /** The SHA-256 of that folder's path, where the log has only that. */
  folderHash?: string;
}

/** A session as one unbroken history. The agent's own compactions are left out, and only counted. */
export interface Recording {
  wire: Format;
  /** The request's fields, other than its history. */
  fields: JsonObject;
  items: unknown[];
  /** When each item was written. Empty where the log has no times. */
  times: number[];
  calls: RecordedCall[];
  toolCalls: number;
  hostCompactions: number;
  /** What its requests would have told leantail of the agent. */
  client?: Client;
  /** It is played with another model or cache than it had, so what its log says of the cache does not hold. */
  hasOtherCache?: boolean;
}

/** One kind of log. A JSON document is one record, and a JSONL file has one for each line. */
export interface LogReader {
  matches(records: JsonObject[]): boolean;
  /** It reads a request's body, which leantail writes too. */
  isSavedRequest?: boolean;
  /** Splits a file's records by session. Only a format whose files can hold several sessions needs this. */
  split?(records: JsonObject[]): JsonObject[][];
  read(records: JsonObject[]): Recording;
  readOrigin?(records: JsonObject[]): Origin;
}

export type Query = (sql: string, ...values: unknown[]) => JsonObject[];

/** An agent's SQLite store. A session comes out as the records that the agent's own export would write. */
export interface Schema {
  tables: string[];
  sessions(query: Query): { session: string; at: number }[];
  records(query: Query, session: string): JsonObject[];
}

/** Where an agent keeps logs. The patterns and the database are relative to the folder. */
export interface Place {
  folder: string;
  patterns: string[];
  database?: string;
}

/** How to find and read one agent's logs. */
export interface Logs {
  /** What reports call such a log. */
  format: string;
  readers: LogReader[];
  /** A session is read from the last of these that has it. */
  schemas?: Schema[];
  places(where: Where): Place[];
  /** The records of a session that is spread over several files. Undefined for any other file. */
  gather?(file: string, warn: (message: string) => void): JsonObject[] | undefined;
}

/** The request that carries the first `length` items. By default it is the whole history, for the last model used. */
export function buildRequest(
  { wire, fields, items, calls }: Recording,
  { length = items.length, model = calls.at(-1)?.model }: { length?: number; model?: string } = {},
): JsonObject {
  return { ...fields, ...(model && { model }), [wireCodecFor(wire).historyKey]: items.slice(0, length) };
}

/** Milliseconds from an ISO time, or 0. */
export const parseTime = (iso: unknown): number => Date.parse(asString(iso)) || 0;

/** The same session, as if every call had gone to one model. */
export function withModel(recording: Recording, model: string | undefined): Recording {
  if (!model) return recording;
  return {
    ...recording,
    fields: { ...recording.fields, model },
    calls: recording.calls.map((call) => ({ ...call, model, tier: model === call.model ? call.tier : undefined })),
    hasOtherCache: recording.hasOtherCache || recording.calls.some((call) => call.model !== model),
  };
}

/** The same session without the longer cache that its log shows, such as the hour that a Claude subscription gets. */
export const withUsualCache = (recording: Recording): Recording => ({
  ...recording,
  fields: omit(recording.fields, ["cache_control"]),
  hasOtherCache: "cache_control" in recording.fields,
});

/** The usage that the provider reported for a call, where its log has the cache's part in it too. */
export function readReported(call: RecordedCall): Usage | undefined {
  const { promptTokens, cacheReadTokens, cacheWriteTokens = 0, outputTokens = 0 } = call;
  if (!promptTokens || cacheReadTokens === undefined) return undefined;
  return wholeCounts({ ...call, cacheReadTokens, cacheWriteTokens, outputTokens });
}

/** For a log whose count of input leaves out what the cache read and wrote. */
export function addUpUsage(counts: Record<"input" | "read" | "written" | "output", unknown>): Usage {
  const [cacheReadTokens, cacheWriteTokens] = [asNumber(counts.read), asNumber(counts.written)];
  const promptTokens = asNumber(counts.input) + cacheReadTokens + cacheWriteTokens;
  return { promptTokens, cacheReadTokens, cacheWriteTokens, outputTokens: asNumber(counts.output) };
}

/** For a log whose count of input includes them. It may not say what was read. */
export const splitUsage = (counts: { input: unknown; read: unknown; written?: unknown; output: unknown }) => ({
  promptTokens: asNumber(counts.input),
  cacheReadTokens: counts.read === undefined ? undefined : asNumber(counts.read),
  cacheWriteTokens: asNumber(counts.written),
  outputTokens: asNumber(counts.output),
});

const LARGEST_PROMPT_TOKENS = 10_000_000;

/** Treats an impossible prompt size as unreported (0). A replay would otherwise try to build a prompt that large. */
export function withSoundCounts(recording: Recording): Recording {
  const calls = recording.calls.map((call) =>
    call.promptTokens > 0 && call.promptTokens <= LARGEST_PROMPT_TOKENS ? call : { ...call, promptTokens: 0 },
  );
  return { ...recording, calls };
}
