import type { Agent } from "../agent.ts";
import { recipe } from "./install.ts";
import { launcher } from "./launch.ts";
import { reader, schema } from "./log.ts";
import { openClawAgents } from "./settings.ts";

const place = { patterns: ["sessions/!(*.trajectory).jsonl"], database: "agent/openclaw-agent.sqlite" };

export const openclaw = {
  ...launcher,
  recipe,
  logs: {
    format: "openclaw",
    readers: [reader],
    schemas: [schema],
    places: (where) => openClawAgents(where).map((folder) => ({ folder, ...place })),
  },
} satisfies Agent;
