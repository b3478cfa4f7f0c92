import type { Traits } from "../../core/traits.ts";

export const geminiTraits: Traits = {
  name: "gemini",
  frames: { contextTag: /^session_context$/, folder: /Workspace Directories:\*\*\n +- ([^\n]{1,500})/ },
  tools: { skill: /^activate_?skill$/i },
};
