import type { Client } from "../base/config/compaction-points.ts";
import { redact } from "../base/redact.ts";
import { oneLine } from "../base/text.ts";
import { findProjectFolder } from "../core/transcript/project-folder.ts";
import { saidBy } from "../core/transcript/speaker.ts";
import type { Speaker } from "../core/transcript/split-text.ts";
import type { Original, Transcript } from "../core/transcript/transcript.ts";
import type { RequestEnvelope } from "../formats/envelope.ts";
import type { MessageFormat } from "../formats/index.ts";
import type { SessionState } from "./rows.ts";

export function describeSession(options: {
  id: string;
  label?: string;
  user?: string;
  format: MessageFormat;
  transcript: Transcript;
  envelope: RequestEnvelope;
  at: number;
  client?: Client;
}): SessionState {
  const { id, label, user, format, transcript, envelope, at, client } = options;
  const { number: messages = 0, node: head = "" } = transcript.messages.at(-1) ?? {};
  const { model } = transcript.conversation;
  return {
    id,
    label,
    user,
    title: chooseTitle(transcript),
    format,
    model,
    messages,
    head,
    frame: envelope.hash,
    createdAt: at,
    updatedAt: at,
    agent: client?.agent,
    folder: findProjectFolder(transcript, client),
  };
}

/** What a person knows the session by: the first thing that they typed. */
export function chooseTitle({ messages, conversation }: Transcript): string {
  const { match } = conversation.conventions;
  const first = (speaker: Speaker, read: (text: string) => string | undefined) => {
    const told = (original: Original) => read(saidBy(speaker, original));
    const found = messages.find(({ originals }) => originals.some(told))?.originals.find(told);
    return found && told(found);
  };
  const typed = first("user", (text) => (match("commandEcho", text) ? undefined : text));
  // An agent that only another agent has written to is known by its task.
  const line = redact(oneLine(typed ?? first("agent", (text) => match("report", text)?.[1]) ?? "", 1000));
  const start = line.slice(match("taskTemplate", line)?.[0].length);
  // Without the marks of Markdown: links, bold text and headings.
  const title = oneLine(start.replace(/\[([^[\]]+)\]\([^()]*\)|\*\*(?=\w)|(?<=\w)\*\*|^"?#+ /g, "$1"), 100);
  return title.replace(/[,.]? \S{0,15}…$/, "…");
}
