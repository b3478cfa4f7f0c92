import { utimesSync } from "node:fs";
import { join } from "node:path";
import { put } from "./installed.ts";
import { jsonl } from "./logs.ts";

/**
 * Writes a log where Claude Code keeps its own. A step is the user's words, `{ says }` for a reply, or a call with its result.
 * Its steps are a second apart, and end at `at`.
 */
export function logClaude(home, { id, cwd, at = Date.now() - 60_000, steps, ...more }) {
  const records = steps.flatMap((step, index) => {
    const timestamp = new Date(at - 1000 * (steps.length - 1 - index)).toISOString();
    const record = (type, message) => ({ parentUuid: null, sessionId: id, cwd, type, timestamp, message, ...more });
    const reply = (block) => record("assistant", { id: `msg_${index}`, model: "claude-sonnet-4-6", content: [block] });
    if (typeof step === "string") return [record("user", { content: step })];
    if (step.says) return [reply({ type: "text", text: step.says })];
    const result = { type: "tool_result", tool_use_id: `toolu_${index}`, content: step.result, is_error: step.isError };
    return [
      reply({ type: "tool_use", id: result.tool_use_id, name: step.tool, input: step.input }),
      record("user", { content: [result] }),
    ];
  });
  const name = `.claude/projects/project/${id}.jsonl`;
  put(home, name, jsonl(...records));
  utimesSync(join(home, name), new Date(at), new Date(at));
  return join(home, name);
}
