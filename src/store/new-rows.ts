import { activityOf } from "../transcript/activity.ts";
import { hashOf } from "../transcript/hash.ts";
import { redact } from "../transcript/redact.ts";
import { speakerOf } from "../transcript/speaker.ts";
import { indexTerms } from "../transcript/terms.ts";
import { type Original, originalsOf, type Transcript } from "../transcript/transcript.ts";
import { oneLine } from "../util/text.ts";
import { packBody } from "./node-body.ts";
import type { Commit, NewOriginal, OriginalKind } from "./store.ts";

/** The nodes and originals of the messages that the session does not hold yet. */
export function newRows(options: {
  transcript: Transcript;
  held: number;
  withSystem: boolean;
  timeOf: (index: number) => number;
}): Pick<Commit, "nodes" | "originals"> {
  const { transcript, held, withSystem, timeOf } = options;
  const fresh = transcript.messages.slice(held);
  const system = (withSystem ? transcript.conversation.system : []).map(
    (text): NewOriginal => ({
      hash: hashOf(text),
      text,
      kind: "system",
      message: 0,
      at: timeOf(0),
      terms: () => indexTerms(text),
    }),
  );
  const originals = originalsOf(fresh).map((original) => describe(original, timeOf(original.message.index)));
  return {
    nodes: fresh.map((message) => ({
      hash: message.node,
      parent: transcript.messages[message.index - 1]?.node,
      at: timeOf(message.index),
      body: packBody(message),
    })),
    originals: [...system, ...originals],
  };
}

/** What a person knows the session by: the first thing that they typed. */
export function titleOf({ messages }: Transcript): string {
  const typed = (original: Original) => speakerOf(original) === "user" && !original.part.text.startsWith("<command-");
  const first = messages.find(({ originals }) => originals.some(typed))?.originals.find(typed);
  return oneLine(redact(oneLine(first?.part.text ?? "", 1000)), 100);
}

function kindOf({ part, message }: Original): OriginalKind {
  if (part.kind === "text") return message.role === "tool" ? "result" : message.role;
  return part.kind === "argument" ? "call" : part.kind;
}

function describe(original: Original, at: number): NewOriginal {
  const { part, hash, call, message } = original;
  const mediaType = part.kind === "media" && part.binary ? part.mediaType : undefined;
  const tool = call?.part.tool;
  const target = call && oneLine(activityOf(call).target, 200);
  // A result is also found by what was asked for: a file by its path, a log by its command.
  const terms = () => indexTerms([tool, target, mediaType ?? part.text].join("\n"));
  return { hash, text: part.text, mediaType, kind: kindOf(original), tool, target, message: message.number, at, terms };
}
