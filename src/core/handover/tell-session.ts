import type { Config } from "../../base/config/schema.ts";
import { utc } from "../../base/figures.ts";
import { oneLine } from "../../base/text.ts";
import { toolPolicy } from "../policy/tool-policy.ts";
import { grant } from "../summary/claims.ts";
import { tellConversation } from "../summary/conversation/tell-conversation.ts";
import { relevanceTo } from "../summary/focus.ts";
import { keepFramedText } from "../summary/kept-from-results.ts";
import { unresolvedErrors } from "../summary/open-state.ts";
import { planClaims } from "../summary/plans.ts";
import { commonRoot } from "../summary/shorten-paths.ts";
import type { SummarySource } from "../summary/source.ts";
import { isOpen, todoClaims, todoList } from "../summary/todo-list.ts";
import { joinWritten } from "../summary/trace-quotes.ts";
import { quote } from "../transcript/quote.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { Transcript } from "../transcript/transcript.ts";
import { workingSet } from "../working-set/working-set.ts";
import { findEnding, lastSteps } from "./last-steps.ts";
import { type CheckFile, listFiles } from "./list-files.ts";

/** A session that is handed over. */
export interface HandedSession {
  /** Read with `namesByPurpose`, as the next agent has other tools, and with `quotesUser`. */
  transcript: Transcript;
  /** When each message was written, and when the session was last used. */
  times: number[];
  endedAt: number;
  agent?: string;
  folder?: string;
  /** Unset where its folder is not on this machine. */
  checkFile?: CheckFile;
}

/** The most that each part may take of the budget. The conversation has all that they leave. */
const SHARES = { files: 0.06, state: 0.14, steps: 0.18 };

function toSource({ transcript, times, folder }: HandedSession, { config, focus, budget }: Telling): SummarySource {
  // No error counts as recent, so each is listed by its error lines. The last steps show the newest more fully.
  const policyFor: SummarySource["policyFor"] = (call) => ({ ...toolPolicy(call, config), keep_errors_turns: 0 });
  const framed = keepFramedText(transcript, budget / 16);
  const root =
    folder && folder.length > 1
      ? folder.replace(/[/\\]?$/, folder.startsWith("/") ? "/" : "\\")
      : commonRoot(transcript.calls);
  return {
    transcript,
    times,
    messages: transcript.messages,
    calls: transcript.calls,
    working: workingSet(transcript, (call) => policyFor(call).keep_files_turns),
    relevance: relevanceTo(focus),
    policyFor,
    framedText: () => framed,
    root,
    shortenPaths: (text) => (root ? text.split(root).reduce(joinAtRoot(root)) : text),
  };
}

/** The folder's name may also end a longer path, which must stay as it is. */
const joinAtRoot = (root: string) => (before: string, after: string) =>
  `${before}${/[\w./\\-]/.test(before.at(-1) ?? "") ? root : "./"}${after}`;

export interface Telling {
  config: Config;
  focus?: string;
  /** In tokens. */
  budget: number;
}

/**
 * One session, told by the parts of a summary. Those that hold only for its own agent are left out: its setup, its modes,
 * its shell and its background work. So are files' texts, which the next agent can read from disk.
 */
export function tellSession(session: HandedSession, telling: Telling): string {
  const { transcript, agent, endedAt, checkFile } = session;
  const { budget } = telling;
  const source = toSource(session, telling);
  const todos = todoList(source.calls).items.some(isOpen) ? todoClaims(source) : [];
  const errors = unresolvedErrors(source).map((claim) => ({
    ...claim,
    heading: claim.heading?.replace(/:$/, ", though later work may have dealt with them:"),
  }));
  const state = grant([...planClaims(source), ...todos, ...errors], budget * SHARES.state);
  const { closing, how } = findEnding(source.messages);
  const section = (title: string, body: string) => (body ? `\n\n## ${title}\n${body}` : "");
  const where = source.root ? ` Paths that start with ./ are in ${oneLine(quote(source.root), 300)}` : "";
  const heading = `# A session${agent ? ` of ${oneLine(quote(agent), 40)}` : ""}, last used ${utc(endedAt)} UTC\nIt has ${transcript.messages.at(-1)?.number} messages.${where}`;
  const rest = [
    section("Files", listFiles(source, budget * SHARES.files, checkFile).join("\n")),
    section("Open state", joinWritten(state)),
    section(`Where it stopped: ${how}`, joinWritten(lastSteps(source, budget * SHARES.steps))),
  ].join("");
  const title = "The conversation: the goal, the standing orders, and what was tried, found and decided";
  // A reply that ends the session stands whole in the last steps, and need not be told twice.
  const earlier =
    closing === source.messages.length - 1 ? { ...source, messages: source.messages.slice(0, -1) } : source;
  const told = tellConversation(earlier, budget - estimateTokens(heading + rest + section(title, " ")));
  return heading + section(title, joinWritten(told.rows)) + rest;
}
