import type { Client } from "../base/config/compaction-points.ts";
import { redact } from "../base/redact.ts";
import { oneLine } from "../base/text.ts";
import { withoutTimeStamp } from "../core/transcript/clocks.ts";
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
export function chooseTitle({ messages }: Transcript): string {
  const typed = (original: Original) =>
    identifySpeaker(original) === "user" && !original.part.text.startsWith("<command-");
  const first = messages.find(({ originals }) => originals.some(typed))?.originals.find(typed);
  // The SWE agents put the task inside a template.
  const start = redact(oneLine(withoutTimeStamp(first?.part.text ?? ""), 1000)).replace(
    /^(<uploaded_files>.*?)?<pr_description> (Consider the following PR description: )?/,
    "",
  );
  // Without the marks of Markdown: links, bold text and headings.
  const title = oneLine(start.replace(/\[([^[\]]+)\]\([^()]*\)|\*\*(?=\w)|(?<=\w)\*\*|^"?#+ /g, "$1"), 100);
  return title.replace(/[,.]? \S{0,15}…$/, "…");
}
