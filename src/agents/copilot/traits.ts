import type { Traits } from "../../core/traits.ts";

const TIME_STAMP = /^<current_datetime>([^<\n]{1,60})<\/current_datetime>\s*/;
const ofType = (is: string) => ({ header: "x-interaction-type", is });
const subAgent = ofType("conversation-subagent");

export const copilotTraits: Traits = {
  name: "copilot",
  frames: {
    aside: /^<reminder>\s*<sql_tables>[\s\S]{0,2000}?<\/reminder>/,
    agentTag: /^system_notification$/,
    noReport: /^<system_notification>/,
  },
  wrappings: {
    after: [
      /\n<(?:shellId: [\w-]{1,40} completed|exited) with exit code (?<exit>-?\d{1,4})>$/,
      /\n<(?=[^\n]{0,120}(?:still running|background))[^\n]{0,80}?shellId: (?<running>[\w-]{1,40})[^\n]{0,400}>$/,
    ],
  },
  // It sends no id of its own. `leantail run` has it send this one.
  label: { header: "x-leantail-session" },
  // Nothing tells its sub-agents apart, so they share one session beside the main one.
  subLabel: subAgent,
  kinds: { subAgent: [subAgent], compaction: [ofType("conversation-compaction")] },
  // It gives 128K to a model that it does not know, which includes Claude under Anthropic's own names.
  compacts: { windows: [{ usual: 128_000 }], share: 0.78 },
  unwrap(text) {
    const [stamp, sent] = TIME_STAMP.exec(text) ?? [];
    return stamp ? { typed: text.slice(stamp.length), sent } : undefined;
  },
};
