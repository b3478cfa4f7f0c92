import type { Traits } from "../../core/traits.ts";

const session = { header: "x-claude-code-session-id" };
const ofClass = (is: string) => [{ header: "x-claude-code-request-class", is }];

export const claudeTraits: Traits = {
  name: "claude",
  recognisedBy: session,
  label: session,
  subLabel: { header: "x-claude-code-agent-id" },
  kinds: {
    main: ofClass("main"),
    subAgent: ofClass("subagent"),
    side: ofClass("auxiliary"),
    compaction: ofClass("compaction"),
  },
  compactsUnasked: { header: "x-claude-code-compaction", is: "auto" },
  longContext: { header: "anthropic-beta", includes: "context-1m" },
  // Claude Code 2.1 compacts at 163K in a window of 200K, and at 352K in one of 400K.
  compacts: {
    windows: [
      { fromClaude: 4.7, usual: 400_000, most: 1_000_000 },
      { longContext: true, usual: 1_000_000, most: 1_000_000 },
      { fromClaude: 0, usual: 200_000, most: 200_000 },
      { usual: 1_000_000, most: 1_000_000 },
    ],
    share: 0.88,
    reserve: 37_000,
  },
  frames: {
    noticeTag: /^(?:local-command-\w+|bash-std\w+|ide_\w+)$/,
    context: /^\s*Base directory for this skill:/,
    // What it puts in front of our slash command's text.
    notice: /^<command-message>(leantail:)?compress</,
    commandEcho: /^<command-\w+>/,
    command:
      /^(?=<command-(?:name|message)>.*<\/command-\w+>\s*$)(?=.*?<command-name>(.*?)<\/command-name>)(?:.*?<command-args>(.*?)<\/command-args>)?/s,
    folder: /Primary working directory: ([^\n]{1,500})/,
  },
  mcpMeta: { callId: "claudecode/toolUseId" },
};
