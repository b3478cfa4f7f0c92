import type { Layer, Layers } from "../../../core/policy/view-figures.ts";

/** The chart's layers, from the bottom up. The style sheet has a colour variable named after each key. */
export const LABELS: Record<Layer, string> = {
  fixed: "System prompt and tools",
  summary: "Summary",
  reminders: "Reminders",
  conversation: "Conversation",
  file_read: "File reads",
  terminal: "Terminal",
  test_log: "Test logs",
  tool_args: "Tool arguments",
  mcp: "MCP results",
  media: "Media",
  other: "Other results",
};

export const STACK = Object.keys(LABELS) as Layer[];

export const sumLayers = (layers: Layers = {}): number =>
  Object.values(layers).reduce((total, tokens) => total + tokens, 0);
