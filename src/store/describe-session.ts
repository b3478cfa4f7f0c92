import type { Client } from "../base/config/compaction-points.ts";
import { redact } from "../base/redact.ts";
import { oneLine } from "../base/text.ts";
import { findProjectFolder } from "../core/transcript/project-folder.ts";
import { identifySpeaker } from "../core/transcript/speaker.ts";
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
    folder: client?.folder ?? findProjectFolder(transcript),
  };
}

/** What a person knows the session by: the first thing that they typed. */
export function chooseTitle({ messages, conversation }: Transcript): string {
  const { match, unwrap } = conversation.conventions;
  const typed = (original: Original) =>
    identifySpeaker(original) === "user" && !match("commandEcho", original.part.text);
  const first = messages.find(({ originals }) => originals.some(typed))?.originals.find(typed);
  const line = redact(oneLine(unwrap(first?.part.text ?? "").typed, 1000));
  const start = line.slice(match("taskTemplate", line)?.[0].length);
  // Without the marks of Markdown: links, bold text and headings.
  const title = oneLine(start.replace(/\[([^[\]]+)\]\([^()]*\)|\*\*(?=\w)|(?<=\w)\*\*|^"?#+ /g, "$1"), 100);
  return title.replace(/[,.]? \S{0,15}…$/, "…");
}
