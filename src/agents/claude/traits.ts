import type { Traits } from "../../core/traits.ts";

const session = { header: "x-claude-code-session-id" };
const ofClass = (is: string) => [{ header: "x-claude-code-request-class", is }];
const LEAD_IN = "(?:Another Claude session|A peer session|The coordinator) sent a message[^\\n:]{0,60}:(?= *[\\r\\n<])";

export const claudeTraits: Traits = {
  name: "claude",
  wrappings: {
    before: [
      /^(?=Command [^\n]{0,160}?background(?:ed by user)? (?:with |\()ID: (?<running>\w{1,40}))/,
      /^(?=Async agent launched[^\n]{0,200}\nagentId: (?<running>\w{1,40}))/,
      /^(?=Monitor started \(task (?<running>\w{1,40}))/,
      /^<retrieval_status>.{0,300}?<status>\w+<\/status>\s+<exit_code>(?<exit>-?\d{1,4})<\/exit_code>\s*/s,
      /^(?=(?<partial><persisted-output>))/,
      /^\(Bash completed with no output\)/,
    ],
    after: [
      /\nShell cwd was reset to (?<folder>[^\n]{1,500})$/,
      /\n(?:<error>)?(?<cutOff>Command was aborted before completion|\[Request interrupted by user[^\n\]]{0,40}\])(?:<\/error>)?$/,
      /\n<usage>[^<]{0,200}<\/usage>$/,
    ],
  },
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
    agentTag: /^(?:(?:teammate|cross-session|agent)-message|task-notification)$/,
    context: /^Base directory for this skill:[\s\S]*/,
    // The first is what it puts in front of our slash command's text.
    notice:
      /^(?:<command-message>(?:leantail:)?compress<|\[SYSTEM NOTIFICATION - NOT USER INPUT\]|\[Cross-session idle notice\])[\s\S]*|^\[Request interrupted by user[^\n\]]{0,40}\]/,
    // A lead-in is an aside where a tag follows it. Without one, all that follows is the other agent's.
    agent: new RegExp(`^${LEAD_IN}(?!\\s*<(?:teammate|cross-session|agent)-message[ >])[\\s\\S]*`),
    aside: new RegExp(
      `^(?:${LEAD_IN}|\\[SYSTEM NOTIFICATION - NOT USER INPUT\\][\\s\\S]{0,3000}?(?=<task-notification>\\s*<))`,
    ),
    trailer:
      /^(?:Full transcript available at: |Read the output file to retrieve the result: |After completing your current task, |(?:IMPORTANT: )?Th(?:is|at) [^\n]{0,200}?(?:Claude session|not (?:from |typed by )?your user))[^\n]*/i,
    noReport: /^<task-notification>(?![\s\S]*<result>)(?=\s*<)/,
    idle: /^<teammate-message[^>]*>\s*\{"type": ?"idle_notification"(?![\s\S]*"(?:result|failureReason)":)/,
    reporter: /(?:^<[\w-]+ (?:teammate_id|from)="|<summary>)([^"<\n][^<\n]{0,200}?)(?:"(?: \w+=|>)|<\/summary>)/,
    report: new RegExp(`(?:<result>|^<[\\w-]+-message[^>]*>|^${LEAD_IN})([\\s\\S]*?)(?:<\\/[\\w-]{1,20}-message>)?$`),
    besideAnswer:
      / selected preview:\n[\s\S]*?(?= (?:user )?notes: |, "[^\n]{1,1000}?"=| They also wrote: |\. (?:You can now continue|Read the answers)|$)| (?:You can now continue with|Read the answers carefully)[^\n"]*$/,
    interruption: /^\[Request interrupted by user/,
    commandEcho: /^<command-\w+>/,
    command:
      /^(?=<command-(?:name|message)>.*<\/command-\w+>\s*$)(?=.*?<command-name>(.*?)<\/command-name>)(?:.*?<command-args>(.*?)<\/command-args>)?/s,
    skill: /^\s*Base directory for this skill:/,
    folder: /Primary working directory: ([^\n]{1,500})/,
  },
  mcpMeta: { callId: "claudecode/toolUseId" },
};
