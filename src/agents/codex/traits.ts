import { asObject, asObjects, asString, tryParse } from "../../base/json.ts";
import type { Traits } from "../../core/traits.ts";

const turn = { header: "x-codex-turn-metadata" };

export const codexTraits: Traits = {
  name: "codex",
  wrappings: {
    before: [
      /^(?:Command: .{0,20000}?\n)?(?:Chunk ID: \w+\r?\n)?Wall time[^\n]{0,40}\n(?:Process (?:exited with code (?<exit>-?\d{1,4})|running with session ID (?<running>\d{1,12}))\r?\n)?(?:(?:Original token count|Total output lines): \d+\r?\n){0,2}Output:\r?\n?/s,
      /^(?:Command: [^\n]{0,2000}\n)?Chunk ID: \w+\r?\n/,
      /^Total output lines: (?<partial>\d+)\r?\n\s{0,2}/,
      /^Script (?:completed|running with cell ID (?<running>[\w-]{1,40}))\r?\n/,
      /^(?:Wall time[^\n]{0,40}\n)?(?<cutOff>aborted by user[^\n]{0,40})/,
      /^(?=\{"agent_id": ?"(?<running>[\w-]{1,60})")/,
    ],
  },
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
    interruption: /^\s*<turn_aborted>/,
    skill: /^\s*<skill>/,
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
