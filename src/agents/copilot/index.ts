import type { Agent } from "../agent.ts";
import { recipe } from "./install.ts";
import { launcher } from "./launch.ts";
import { reader } from "./log.ts";
import { sessionsFolder } from "./session.ts";

export const copilot = {
  ...launcher,
  recipe,
  logs: {
    format: "copilot",
    readers: [reader],
    places: (where) => [{ folder: sessionsFolder(where), patterns: ["*/events.jsonl"] }],
  },
  findBypasses: ({ env, installed }) =>
    installed && env.COPILOT_PROVIDER_BASE_URL
      ? [["COPILOT_PROVIDER_BASE_URL is set, and its provider bypasses the service", "leantail run copilot"]]
      : [],
} satisfies Agent;
