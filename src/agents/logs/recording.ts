import { asString, type JsonObject, omit } from "../../base/json.ts";
import { type Format, wireCodecFor } from "../../formats/index.ts";
import type { Where } from "../agent.ts";

export interface RecordedCall {
  /** When the request was sent. */
  at: number;
  model: string;
  /** How many items of the history the request held. */
  length: number;
  /** The size of its prompt as the provider reported it, or 0 where the log does not say. */
  promptTokens: number;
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
    calls: recording.calls.map((call) => ({ ...call, model })),
  };
}

/** The same session without the longer cache that its log shows, such as the hour that a Claude subscription gets. */
export const withUsualCache = (recording: Recording): Recording => ({
  ...recording,
  fields: omit(recording.fields, ["cache_control"]),
});

const LARGEST_PROMPT_TOKENS = 10_000_000;

/** Treats an impossible prompt size as unreported (0). A replay would otherwise try to build a prompt that large. */
export function withSoundCounts(recording: Recording): Recording {
  const calls = recording.calls.map((call) =>
    call.promptTokens > 0 && call.promptTokens <= LARGEST_PROMPT_TOKENS ? call : { ...call, promptTokens: 0 },
  );
  return { ...recording, calls };
}
