import type { Traits } from "../../core/traits.ts";

const session = { header: "x-opencode-session-id" };

export const opencodeTraits: Traits = {
  name: "opencode",
  recognisedBy: session,
  label: session,
  parent: { header: "x-opencode-parent-session-id" },
  alwaysOffersTools: true,
  frames: { agentTag: /^<task id="[^"]*" state="/, report: /<task_(?:result|error)>([\s\S]*)/ },
};
