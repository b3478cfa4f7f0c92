import { groupBy } from "../../base/lists.ts";
import type { Conversation, Message } from "./message.ts";

/** The tools whose calls and results tell the model what to do, and so are not dead weight. */
export type ToolKind = "todo" | "task" | "plan" | "answer" | "skill";

/** The patterns by which an agent's own text is told from the user's. */
export interface Frames {
  /** The names of the tags that it puts around standing instructions, and around events. */
  contextTag?: RegExp;
  noticeTag?: RegExp;
  /** How such texts open where they have no tag. */
  context?: RegExp;
  notice?: RegExp;
  /** How a text opens that ends one request, and that the next one drops. */
  sentOnce?: RegExp;
  /** How the echo of a slash command opens, and a whole echo, with the command's name and arguments as its groups. */
  commandEcho?: RegExp;
  command?: RegExp;
  /** The start of a template that holds the task. */
  taskTemplate?: RegExp;
  /** Its statement of the project's folder, which is the first group. */
  folder?: RegExp;
}

/** A user's message without what the agent has put around it. */
export interface Unwrapped {
  typed: string;
  sender?: string;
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
  /** The names of its tools, by kind. */
  tools?: Partial<Record<ToolKind, RegExp>>;
  /** Each of these gives undefined for what is not this agent's. */
  unwrap?(text: string): Unwrapped | undefined;
  readChat?(conversation: Conversation): Chat | undefined;
  /** The label, where the system prompt holds it or says how to read the one that a header gave. */
  readLabel?(system: string[], given: string | undefined): string | undefined;
}

/** The habits of all known agents together. They hold for every request, since a library call or a log has no headers. */
export interface Conventions {
  /** The match that starts first. */
  match(frame: keyof Frames, text: string): RegExpExecArray | undefined;
  toolKind(tool: string): ToolKind | undefined;
  unwrap(text: string): Unwrapped;
  readChat(conversation: Conversation): Chat;
  readLabel(system: string[], given: string | undefined): string | undefined;
}

/** What many agents do, and so an unknown one may. */
export const COMMON_HABITS: Habits = {
  frames: {
    noticeTag: /^(?:environment_details|[\w-]{1,30}[-_](?:notification|event))$/,
    folder: /(?:Current working|Working) directory: ([^\n]{1,500})/,
  },
  tools: {
    todo: /(^|__)((write|add|update|manage|set|complete)_?)?todos?(_?(write|read|list|add|update|item))?$|^update_?plan$/i,
    task: /^task_?(create|update|list|get)$/i,
    plan: /^(enter|exit)_?plan_?mode$/i,
    answer: /^(ask_?user(_?question)?|ask_followup_question|question)$/i,
    skill: /^(skill|(load|use)_?skill|tool_?search)$/i,
  },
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
    toolKind: (tool) => tools.find(([, names]) => names.test(tool))?.[0],
    unwrap: (text) => first((one) => one.unwrap?.(text)) ?? { typed: text },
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
