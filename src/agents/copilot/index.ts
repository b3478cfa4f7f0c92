import type { Agent } from "../agent.ts";
import { launcher } from "./launch.ts";
import { reader } from "./log.ts";
import { sessionsFolder } from "./session.ts";

export const copilot = {
  ...launcher,
  logs: {
    format: "copilot",
    readers: [reader],
    places: (where) => [{ folder: sessionsFolder(where), patterns: ["*/events.jsonl"] }],
  },
} satisfies Agent;
