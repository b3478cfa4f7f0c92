import type { Client } from "../config/compaction-points.ts";
import type { RequestEnvelope } from "../formats/envelope.ts";
import type { MessageFormat } from "../formats/index.ts";
import { withoutToolSecrets } from "../formats/shared/tool-secrets.ts";
import { readActivity } from "../transcript/activity.ts";
import { hashText } from "../transcript/hash.ts";
import { findProjectFolder } from "../transcript/project-folder.ts";
import { redact } from "../transcript/redact.ts";
import { identifySpeaker } from "../transcript/speaker.ts";
import { type Original, originalsIn, type Transcript } from "../transcript/transcript.ts";
import { oneLine } from "../util/text.ts";
import { packBody } from "./node-body.ts";
import type { OriginalKind, SessionDump, SessionState, StoredNode, StoredOriginal } from "./rows.ts";

/** The nodes and originals of the messages that the session does not hold yet, and of the envelope, if one is given. */
export function newRows(options: {
  transcript: Transcript;
  held: number;
  envelope: RequestEnvelope | undefined;
  writtenAt: (index: number) => number;
}): Pick<SessionDump, "nodes" | "originals"> {
  const { transcript, held, envelope, writtenAt } = options;
  const fresh = transcript.messages.slice(held);
  const system = (envelope ? transcript.conversation.system : []).map(
    (text): StoredOriginal => ({ hash: hashText(text), text, kind: "system", message: 0, at: writtenAt(0) }),
  );
  const pack = (items: unknown[], own: { text: string; hash: string }[]) => {
    const hashes = new Map(own.map(({ text, hash }) => [text, hash]));
    return packBody(items, (text) => hashes.get(text));
  };
  const messages = fresh.map(
    ({ node, index, source, originals }): StoredNode => ({
      hash: node,
      parent: transcript.messages[index - 1]?.node,
      at: writtenAt(index),
      body: pack(
        source.items.map(withoutToolSecrets),
        originals.map(({ part, hash }) => ({ text: part.text, hash })),
      ),
    }),
  );
  return {
    nodes: envelope
      ? [{ hash: envelope.hash, at: writtenAt(0), body: pack([envelope.request()], system) }, ...messages]
      : messages,
    originals: [
      ...system,
      ...originalsIn(fresh).map((original) => describeOriginal(original, writtenAt(original.message.index))),
    ],
  };
}

export function describeSession(options: {
  id: string;
  format: MessageFormat;
  transcript: Transcript;
  envelope: RequestEnvelope;
  at: number;
  client?: Client;
}): SessionState {
  const { id, format, transcript, envelope, at, client } = options;
  const { number: messages = 0, node: head = "" } = transcript.messages.at(-1) ?? {};
  const { model } = transcript.conversation;
  return {
    id,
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
  const start = redact(oneLine(first?.part.text ?? "", 1000)).replace(
    /^(<uploaded_files>.*?)?<pr_description> (Consider the following PR description: )?/,
    "",
  );
  // Without the marks of Markdown: links, bold text and headings.
  const title = oneLine(start.replace(/\[([^[\]]+)\]\([^()]*\)|\*\*(?=\w)|(?<=\w)\*\*|^"?#+ /g, "$1"), 100);
  return title.replace(/[,.]? \S{0,15}…$/, "…");
}

export function classifyOriginal({ part, message }: Original): OriginalKind {
  if (part.kind === "text") return message.role === "tool" ? "result" : message.role;
  return part.kind === "argument" ? "call" : part.kind;
}

export function describeOriginal(original: Original, at: number): StoredOriginal {
  const { part, hash, call, message } = original;
  const mediaType = part.kind === "media" && part.binary ? part.mediaType : undefined;
  const tool = call?.part.tool;
  const target = call && oneLine(readActivity(call).target, 200);
  return {
    hash,
    text: part.text,
    mediaType,
    kind: classifyOriginal(original),
    tool,
    target,
    message: message.number,
    at,
  };
}
