import { oneLine } from "../base/text.ts";
import { readActivity } from "../core/transcript/activity.ts";
import { hashText } from "../core/transcript/hash.ts";
import { type Original, originalsIn, type Transcript } from "../core/transcript/transcript.ts";
import type { RequestEnvelope } from "../formats/envelope.ts";
import { withoutToolSecrets } from "../formats/shared/tool-secrets.ts";
import { isNamedLikeRecall } from "./index/passages.ts";
import { packBody } from "./node-body.ts";
import type { OriginalKind, SessionDump, StoredNode, StoredOriginal } from "./rows.ts";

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
    clientsTool: (isNamedLikeRecall(tool) && !call?.isRecall) || undefined,
    target,
    message: message.number,
    at,
  };
}
