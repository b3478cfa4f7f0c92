import { join } from "node:path";
import type { Agent } from "../agent.ts";
import { pluginRecipe } from "../install/recipe.ts";
import { launcher, piFolder } from "./launch.ts";
import { reader } from "./log.ts";

export const pi = {
  ...launcher,
  recipe: pluginRecipe("pi", {
    variables: ["PI_CODING_AGENT_DIR"],
    profile: piFolder,
    file: "extensions/leantail.js",
    program: "pi-extension.js",
    exported: "export default",
  }),
  economies: { longerCache: "export PI_CACHE_RETENTION=long" },
  logs: {
    format: "pi",
    readers: [reader],
    places: (where) => [
      { folder: where.env.PI_CODING_AGENT_SESSION_DIR || join(piFolder(where), "sessions"), patterns: ["**/*.jsonl"] },
    ],
  },
} satisfies Agent;
