import type { Traits } from "../../core/traits.ts";

/** mini-swe-agent has the same template, and gives a command's result in the user's role. */
export const sweAgentTraits: Traits = {
  wrappings: { before: [/^OBSERVATION:\r?\n/] },
  frames: {
    tool: /^(?:<returncode>-?\d+<\/returncode>|OBSERVATION:\r?\n)[\s\S]*/,
    taskTemplate: /^(<uploaded_files>.*?)?<pr_description> (Consider the following PR description: )?/,
  },
};
