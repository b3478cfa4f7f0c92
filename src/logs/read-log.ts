import { LeantailError, messageOf } from "../util/errors.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";
import { readRecords } from "./read-records.ts";
import type { LogReader, Recording } from "./recording.ts";
import { savedRequest } from "./saved-request.ts";

const READERS: Record<string, LogReader> = {
  codex,
  pi,
  "claude-code": claudeCode,
  opencode,
  anthropic: savedRequest("anthropic"),
  // Hermes exports a session as a Chat Completions request.
  hermes: savedRequest("openai-chat"),
  "openai-responses": savedRequest("openai-responses"),
};

export interface Log extends Recording {
  file: string;
  format: string;
}

/** Reads a log or a saved request. Its content tells its format, whatever its name. */
export function readLog(file: string, warn: (message: string) => void): Log {
  try {
    const records = readRecords(file, warn);
    const [format, reader] = Object.entries(READERS).find(([, { matches }]) => matches(records)) ?? [];
    if (!format || !reader)
      throw new Error("it is neither a saved request nor a log of Claude Code, Codex, pi or opencode");
    const recording = reader.read(records);
    if (!recording.items.length) throw new Error("it holds no messages");
    return { file, format, ...recording };
  } catch (error) {
    throw new LeantailError("invalid_input", `cannot read ${file}: ${messageOf(error)}`, { cause: error });
  }
}
