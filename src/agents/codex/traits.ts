import { asObject, asObjects, asString, tryParse } from "../../base/json.ts";
import type { Traits } from "../../core/traits.ts";

const turn = { header: "x-codex-turn-metadata" };

export const codexTraits: Traits = {
  name: "codex",
  recognisedBy: turn,
  label: { header: "thread-id" },
  parent: { header: "x-codex-parent-thread-id" },
  kinds: {
    subAgent: [{ header: "x-openai-subagent" }],
    side: [{ ...turn, keys: ["thread_source"], is: "thread_title" }],
    compaction: [{ ...turn, keys: ["request_kind"], is: "compaction" }],
  },
  compactsUnasked: { ...turn, keys: ["compaction", "trigger"], is: "auto" },
  // Codex gives its models a window of 272K, and compacts at nine tenths of it at the latest.
  compacts: { windows: [{ usual: 272_000 }], share: 0.9 },
  frames: {
    contextTag: /^(?:environment_context|user_instructions|skill)$/,
    noticeTag: /^(?:turn_aborted|user_shell_command)$/,
    agentTag: /^subagent_notification$/,
    context: /^# AGENTS\.md instructions[\s\S]*/,
    report:
      /(?:"status": ?\{"completed": ?"|^Message Type: [\s\S]{0,500}?\nPayload:\n)([\s\S]*?)(?:"\}\}\s{0,9}<\/subagent_notification>)?$/,
    folder: /<cwd>([^<\n]{1,500})<\/cwd>/,
  },
  tools: { answer: /^request_user_input$/i },
  readAgentItem(json) {
    const { type, author, content } = asObject(json.includes('"agent_message"') && tryParse(json));
    if (type !== "agent_message") return undefined;
    const texts = asObjects(content).map(({ text }) => asString(text));
    return { name: asString(author), text: asString(content) || texts.join("\n").trim() };
  },
  mcpMeta: { label: "threadId" },
};
