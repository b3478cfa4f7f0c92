import { readActivity } from "./activity.ts";
import { remember } from "./notes.ts";
import { runsChecks } from "./shell.ts";
import { isMcpTool } from "./tool-kinds.ts";
import type { Original, ToolCall } from "./transcript.ts";

export const PAYLOAD_CLASSES = ["terminal", "test_log", "file_read", "tool_args", "media", "mcp", "other"] as const;
export type PayloadClass = (typeof PAYLOAD_CLASSES)[number];

const SHELL_TOOL = /bash|shell|terminal|exec|command|stdin/i;

export function classifyPayload({ part, call }: Original): PayloadClass {
  if (part.kind === "media") return "media";
  if (part.kind === "argument") return "tool_args";
  return call ? classifyResult(call) : "other";
}

export const classifyResult = remember((call: ToolCall): PayloadClass => {
  const { tool } = call.part;
  if (isMcpTool(tool)) return "mcp";
  const { read, command = "" } = readActivity(call);
  if (read) return "file_read";
  if (runsChecks(command) || /^run_?tests?$/i.test(tool)) return "test_log";
  return command || SHELL_TOOL.test(tool) ? "terminal" : "other";
});
