import { hasProjects, settingsIn } from "../base/config/projects.ts";
import type { Config } from "../base/config/schema.ts";
import { findProjectFolder } from "../core/transcript/project-folder.ts";
import type { Transcript } from "../core/transcript/transcript.ts";
import type { EngineCall } from "./engine.ts";

/** The settings in force for a request. Its history is read only if they depend on its folder. */
export const settingsFor = (config: Config, { client }: EngineCall, read: () => Transcript): Config =>
  hasProjects(config) ? settingsIn(config, findProjectFolder(read(), client)) : config;
