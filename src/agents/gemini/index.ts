import { join } from "node:path";
import type { Agent } from "../agent.ts";
import { launcher } from "./launch.ts";
import { reader } from "./log.ts";

export const gemini = {
  ...launcher,
  logs: {
    format: "gemini-cli",
    readers: [reader],
    places: ({ env, home }) => [
      { folder: join(env.GEMINI_CLI_HOME || home, ".gemini/tmp"), patterns: ["*/chats/**/*.{json,jsonl}"] },
    ],
  },
  findBypasses(where) {
    const { bypass } = launcher.plan({ ...where, args: [] });
    return bypass ? [[bypass, "see docs/gemini.md"]] : [];
  },
} satisfies Agent;
