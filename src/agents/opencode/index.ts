import type { Agent } from "../agent.ts";
import { pluginRecipe } from "../install/recipe.ts";
import { schema, schema2 } from "./database.ts";
import { dataFolder, launcher, opencodeFolder } from "./launch.ts";
import { reader } from "./log.ts";
import { reader2 } from "./log-2.ts";
import { recordsInStorage } from "./storage.ts";

const patterns = ["storage/session/*/ses_*.json"];

export const opencode = {
  ...launcher,
  recipe: pluginRecipe("opencode", {
    variables: ["XDG_CONFIG_HOME"],
    profile: opencodeFolder,
    file: "plugins/leantail.js",
    program: "opencode-plugin.js",
    exported: "export const Leantail =",
  }),
  economies: {
    mcpPrefix: /^([a-z\d][a-z\d-]*)_/i,
    disableServer: (server) =>
      `in opencode.json, set mcp.${server}.enabled to false, or in version 2 mcp.servers.${server}.disabled to true`,
  },
  logs: {
    format: "opencode",
    readers: [reader, reader2],
    // An upgraded opencode keeps its old tables beside the new.
    schemas: [schema, schema2],
    places: (where) => [{ folder: dataFolder(where), patterns, database: where.env.OPENCODE_DB || "opencode.db" }],
    gather: recordsInStorage,
  },
} satisfies Agent;
