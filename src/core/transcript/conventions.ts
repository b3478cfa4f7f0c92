import { groupBy } from "../../base/lists.ts";
import { COMMON_WRAPPINGS } from "./common-wrappings.ts";
import type { Conversation, Message } from "./message.ts";
import { type ResultHeading, readResultHeading } from "./text-calls.ts";

/**
 * The tools whose calls and results tell the model what to do, and so are not dead weight. A `handBack`
 * tool ends the agent's turn, and its result is what the user says next.
 */
export type ToolKind = "todo" | "task" | "plan" | "answer" | "handBack" | "skill";

/** The patterns by which an agent's own text is told from the user's. */
export interface Frames {
  /** The tags around each speaker's text, by name or by the whole opening tag. `Speaker` says who each is. */
  contextTag?: RegExp;
  noticeTag?: RegExp;
  asideTag?: RegExp;
  agentTag?: RegExp;
  toolTag?: RegExp;
  userTag?: RegExp;
  /** Such a text where it has no tag, from its first character to its last. */
  context?: RegExp;
  notice?: RegExp;
  aside?: RegExp;
  agent?: RegExp;
  tool?: RegExp;
  /** A line that it adds after one of those. */
  trailer?: RegExp;
  /** The content of a reminder that passes on the user's words, which are the first group. */
  relayed?: RegExp;
  /** A block in an `agentTag` that only says that a task has ended, and one that only says that an agent waits. */
  noReport?: RegExp;
  idle?: RegExp;
  /** In another agent's text, the first group is its name or its task, and its own words. */
  reporter?: RegExp;
  report?: RegExp;
  /** What the result of an `answer` tool holds that the user neither typed nor picked. */
  besideAnswer?: RegExp;
  /** How the text of a skill opens, where the agent adds one as context. */
  skill?: RegExp;
  /** How a text opens that ends one request, and that the next one drops. */
  sentOnce?: RegExp;
  /** How the echo of a slash command opens, and a whole echo, with the command's name and arguments as its groups. */
  commandEcho?: RegExp;
  command?: RegExp;
  /** Its note that the user has stopped a reply or a tool. */
  interruption?: RegExp;
  /** The start of a template that holds the task. */
  taskTemplate?: RegExp;
  /** Its statement of the project's folder, which is the first group. */
  folder?: RegExp;
}

/**
 * What an agent writes around a tool's output. A pattern in `before` starts with `^`, and one in `after` is tied to
 * the end with `$`. What it matches is not output, so a lookaround reads a note and leaves it in place.
 * Its named groups say what the note means:
 * `exit` is the exit code, `cutOff` says that the call was stopped, `running` is the id of work that goes on,
 * `folder` is where the shell now is, and `partial` says that output was left out.
 */
export interface Wrappings {
  before: RegExp[];
  after: RegExp[];
}

/** A user's message without what the agent has put around it. */
export interface Unwrapped {
  typed: string;
  sender?: string;
  /** What people call the sender, and when the host says that the message was sent. */
  name?: string;
  sent?: string;
}

/** What a host says of a chat that several people may share. */
export interface Chat {
  kind?: "direct" | "group";
  /** The senders that the host's settings allow. One of them need not be the owner. */
  listed?: string[];
  /** Who sent the newest message. */
  currentSender?: string;
  /** Set where each message of this chat names its sender in its text. */
  readSender?(text: string): Unwrapped;
}

/** The part of an agent's traits that says how to read its requests' bodies. */
export interface Habits {
  frames?: Frames;
  wrappings?: Partial<Wrappings>;
  /** The names of its tools, by kind. */
  tools?: Partial<Record<ToolKind, RegExp>>;
  /** Each of these gives undefined for what is not this agent's. */
  unwrap?(text: string): Unwrapped | undefined;
  readResultHeading?(text: string, reply: Message): ResultHeading | undefined;
  /** Another agent's message, where that is an item of its own, which leantail holds as JSON. */
  readAgentItem?(json: string): { name: string; text: string } | undefined;
  readChat?(conversation: Conversation): Chat | undefined;
  /** The label, where the system prompt holds it or says how to read the one that a header gave. */
  readLabel?(system: string[], given: string | undefined): string | undefined;
}

/** The habits of all known agents together. They hold for every request, since a library call or a log has no headers. */
export interface Conventions {
  /** Set where the history is told to a reader with other tools. A call is then named by what it does. */
  namesByPurpose?: boolean;
  /** Set where the history goes on to another provider or person. The user's words are then quoted as a tool's are. */
  quotesUser?: boolean;
  /** The match that starts first. */
  match(frame: keyof Frames, text: string): RegExpExecArray | undefined;
  wrappings: Wrappings;
  toolKind(tool: string): ToolKind | undefined;
  unwrap(text: string): Unwrapped;
  readResultHeading: NonNullable<Habits["readResultHeading"]>;
  readAgentItem: NonNullable<Habits["readAgentItem"]>;
  readChat(conversation: Conversation): Chat;
  readLabel(system: string[], given: string | undefined): string | undefined;
}

/** What many agents do, and so an unknown one may. */
export const COMMON_HABITS: Habits = {
  wrappings: COMMON_WRAPPINGS,
  frames: {
    noticeTag: /^[\w-]{1,30}[-_](?:notification|event)$/,
    // Memory plug-ins each have a tag of their own. One such as `memory-limit` is more likely pasted.
    asideTag:
      /^(?:environment_details|(?:[\w-]*[-_])?memories|(?:[\w-]*(?:memory|memories|recall|recalled|retrieved)|mem0|honcho|zep)[-_](?:context|recall|plugin|block|notes|facts)|(?:relevant|recalled|retrieved|injected|long[-_]term|user)[-_]memory)$/i,
    aside: /^<memory>\r?\n[^<]*<\/memory>/,
    toolTag: /^(?:tool|function)[-_](?:response|results?|output)$/,
    relayed:
      /^The user sent (?:a|the|this) [^\n:]{0,80}message[^\n:]{0,60}:\r?\n([\s\S]*?)(?:\n\r?\n(?:IMPORTANT: After completing|Please address this message|This is how Claude Code surfaces)[^\n]*)?$/,
    folder: /(?:Current working|Working) directory: ([^\n]{1,500})/,
  },
  tools: {
    todo: /(^|__)((write|add|create|list|update|manage|set|complete|delete|remove|toggle)_?)?todos?(_?(write|read|list|add|create|update|item))?$|^update_?plan$/i,
    task: /^task_?(create|update|list|get)$/i,
    plan: /^(enter|exit)_?plan_?mode$/i,
    answer: /^(ask_?user(_?question)?|question)$/i,
    skill: /^(skill|(load|use)_?skill|tool_?search)$/i,
  },
  readResultHeading,
};

export function combineHabits(all: Habits[]): Conventions {
  const frames = groupBy(
    all.flatMap((one) => Object.entries<RegExp>({ ...one.frames })),
    ([frame]) => frame,
  );
  const tools = all.flatMap((one) => Object.entries(one.tools ?? {}) as [ToolKind, RegExp][]);
  function first<Value>(read: (habits: Habits) => Value | undefined): Value | undefined {
    for (const habits of all) {
      const value = read(habits);
      if (value !== undefined) return value;
    }
    return undefined;
  }
  return {
    match(frame, text) {
      let earliest: RegExpExecArray | undefined;
      for (const [, pattern] of frames.get(frame) ?? []) {
        const found = pattern.exec(text);
        if (found && found.index < (earliest?.index ?? Infinity)) earliest = found;
      }
      return earliest;
    },
    wrappings: {
      before: all.flatMap((one) => one.wrappings?.before ?? []),
      after: all.flatMap((one) => one.wrappings?.after ?? []),
    },
    toolKind: (tool) => tools.find(([, names]) => names.test(tool))?.[0],
    unwrap: (text) => first((one) => one.unwrap?.(text)) ?? { typed: text },
    readResultHeading: (text, reply) => first((one) => one.readResultHeading?.(text, reply)),
    readAgentItem: (json) => first((one) => one.readAgentItem?.(json)),
    readChat: (conversation) => first((one) => one.readChat?.(conversation)) ?? {},
    readLabel: (system, given) => first((one) => one.readLabel?.(system, given)) ?? given,
  };
}

/** Enough for a reader that only hashes or counts a request, and asks neither who spoke nor what a tool does. */
export const COMMON_CONVENTIONS = combineHabits([COMMON_HABITS]);

/** Whether this is a message of current context that ends a request, and that the next one drops. */
export const isSentOnce = ({ role, parts }: Message, conventions: Conventions): boolean =>
  role === "user" &&
  parts.length > 0 &&
  parts.every(({ kind, text }) => kind === "text" && conventions.match("sentOnce", text));
