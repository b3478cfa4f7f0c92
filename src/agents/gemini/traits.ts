import type { Traits } from "../../core/traits.ts";

export const geminiTraits: Traits = {
  name: "gemini",
  wrappings: {
    before: [
      /^<untrusted_context[^>\n]{0,200}>\n/,
      /^Output: (?:\(empty\))?(?=.*\nProcess Group PGID: )/s,
      /^(?=Command (?:is running in|moved to) background\W{1,3}PID: (?<running>\d{1,9}))/,
      /^(?=\s{0,3}(?<partial>IMPORTANT: The file content has been truncated))/,
    ],
    after: [
      /\n<\/untrusted_context>$/,
      /\nProcess Group PGID: \S{1,12}$/,
      /\nBackground PIDs: (?:\(none\)|(?<running>\d{1,9})[\d, ]{0,200})$/,
      /\n(?:Signal: \(none\)|(?<cutOff>Signal: \w{1,12}))$/,
    ],
  },
  frames: { contextTag: /^session_context$/, folder: /Workspace Directories:\*\*\n +- ([^\n]{1,500})/ },
  tools: { skill: /^activate_?skill$/i },
};
