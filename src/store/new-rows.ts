import type { Frame } from "../formats/envelope.ts";
import type { Shape } from "../formats/index.ts";
import { withoutToolSecrets } from "../formats/shared/tool-secrets.ts";
import { activityOf } from "../transcript/activity.ts";
import { hashOf } from "../transcript/hash.ts";
import { redact } from "../transcript/redact.ts";
import { speakerOf } from "../transcript/speaker.ts";
import { type Original, originalsOf, type Transcript } from "../transcript/transcript.ts";
import { oneLine } from "../util/text.ts";
import { packBody } from "./node-body.ts";
import type { OriginalKind, SessionDump, SessionState, StoredNode, StoredOriginal } from "./rows.ts";

/** The nodes and originals of the messages that the session does not hold yet, and of the frame, if one is given. */
export function newRows(options: {
  transcript: Transcript;
  held: number;
  frame: Frame | undefined;
  timeOf: (index: number) => number;
}): Pick<SessionDump, "nodes" | "originals"> {
  const { transcript, held, frame, timeOf } = options;
  const fresh = transcript.messages.slice(held);
  const system = (frame ? transcript.conversation.system : []).map(
    (text): StoredOriginal => ({ hash: hashOf(text), text, kind: "system", message: 0, at: timeOf(0) }),
  );
  const pack = (items: unknown[], own: { text: string; hash: string }[]) => {
    const hashes = new Map(own.map(({ text, hash }) => [text, hash]));
    return packBody(items, (text) => hashes.get(text));
  };
  const messages = fresh.map(
    ({ node, index, source, originals }): StoredNode => ({
      hash: node,
      parent: transcript.messages[index - 1]?.node,
      at: timeOf(index),
      body: pack(
        source.items.map(withoutToolSecrets),
        originals.map(({ part, hash }) => ({ text: part.text, hash })),
      ),
    }),
  );
  return {
    nodes: frame ? [{ hash: frame.hash, at: timeOf(0), body: pack([frame.request()], system) }, ...messages] : messages,
    originals: [...system, ...originalsOf(fresh).map((original) => describe(original, timeOf(original.message.index)))],
  };
}

export function stateOf(options: {
  id: string;
  format: Shape;
  transcript: Transcript;
  frame: Frame;
  at: number;
}): SessionState {
  const { id, format, transcript, frame, at } = options;
  const { number: messages = 0, node: head = "" } = transcript.messages.at(-1) ?? {};
  const { model } = transcript.conversation;
  return {
    id,
    title: titleOf(transcript),
    format,
    model,
    messages,
    head,
    frame: frame.hash,
    createdAt: at,
    updatedAt: at,
  };
}

/** What a person knows the session by: the first thing that they typed. */
export function titleOf({ messages }: Transcript): string {
  const typed = (original: Original) => speakerOf(original) === "user" && !original.part.text.startsWith("<command-");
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

export function kindOf({ part, message }: Original): OriginalKind {
  if (part.kind === "text") return message.role === "tool" ? "result" : message.role;
  return part.kind === "argument" ? "call" : part.kind;
}

function describe(original: Original, at: number): StoredOriginal {
  const { part, hash, call, message } = original;
  const mediaType = part.kind === "media" && part.binary ? part.mediaType : undefined;
  const tool = call?.part.tool;
  const target = call && oneLine(activityOf(call).target, 200);
  return { hash, text: part.text, mediaType, kind: kindOf(original), tool, target, message: message.number, at };
}
