import type { Traits } from "../../core/traits.ts";

const session = { header: "x-opencode-session-id" };

export const opencodeTraits: Traits = {
  name: "opencode",
  wrappings: {
    before: [/^(?=<task id="(?<running>[\w-]{1,60})" state="running")/],
    after: [
      /\n<(?:shell|bash)_metadata>\s*(?<cutOff>(?:\w+ tool terminated command|User aborted)[^.<\n]{0,100})[^<]{0,600}<\/\w+_metadata>$/,
    ],
  },
  recognisedBy: session,
  label: session,
  parent: { header: "x-opencode-parent-session-id" },
  alwaysOffersTools: true,
  frames: { agentTag: /^<task id="[^"]*" state="/, report: /<task_(?:result|error)>([\s\S]*)/ },
};
