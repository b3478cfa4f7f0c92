import { join } from "node:path";
import type { Agent } from "../agent.ts";
import { hasOverride, recipe } from "./install.ts";
import { geminiFolder, launcher, readLayers, readSetUp } from "./launch.ts";
import { reader } from "./log.ts";

export const gemini = {
  ...launcher,
  recipe,
  economies: { disableServer: (server) => `gemini mcp disable ${server}` },
  logs: {
    format: "gemini-cli",
    readers: [reader],
    places: (where) => [{ folder: join(geminiFolder(where), "tmp"), patterns: ["*/chats/**/*.{json,jsonl}"] }],
  },
  findBypasses(where) {
    const { ofLogin, ofFile, ofSandbox } = readSetUp({ ...where, args: [] }).obstacles;
    const layers = readLayers(where);
    const isReplaced = layers.some((layer) => hasOverride([layer])) && !hasOverride(layers);
    const ofInstall = isReplaced
      ? "other settings have their own modelConfigs.customOverrides, so Gemini CLI bypasses leantail here"
      : recipe.findConflict?.(where);
    const obstacle = (where.installed ? ofInstall : ofFile) ?? ofLogin ?? ofSandbox;
    return obstacle ? [[obstacle, "see docs/gemini.md"]] : [];
  },
} satisfies Agent;
