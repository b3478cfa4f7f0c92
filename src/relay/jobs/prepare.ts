import { assemble } from "../../engine/assemble.ts";
import type { Engine, RequestKind, RunningRounds, View } from "../../engine/engine.ts";
import { type Format, readRequest, wireCodecFor } from "../../formats/index.ts";
import type { AddedTools, Correction } from "../../policy/record.ts";
import { findCompressCommand } from "../../transcript/compress-command.ts";
import type { Conversation } from "../../transcript/message.ts";
import type { JsonObject } from "../../util/json.ts";
import { joinPieces } from "../../util/json-pieces.ts";
import { LimitError } from "../../util/limits.ts";
import { decompress } from "../bodies.ts";
import type { isSideRequest } from "../client-hints.ts";
import type { JobOptions } from "./index.ts";

/** What it takes to read a client's body. */
export interface BodyFormat {
  format: Format;
  contentEncoding: string | null;
}

export interface PrepareInput extends BodyFormat {
  sessionId?: string;
  run?: string;
  isSide: ReturnType<typeof isSideRequest>;
  rounds?: RunningRounds;
  correction?: Correction;
}

/** A view that is ready to go upstream, and what the relay must know to handle its reply. */
export interface Prepared {
  /** Unset where the client's own bytes go as they came. */
  body?: Uint8Array;
  view: Omit<View<unknown>, "request">;
  kind: RequestKind;
  streamed: boolean;
  /** The request's numbers and flags. */
  settings: JsonObject;
  addedTools?: AddedTools;
  lastClientNode: string;
  noCompaction?: string;
}

/** Undefined where the body is no request in the route's format. It is then for the provider to say what is wrong. */
export async function prepare(engine: Engine, input: PrepareInput, options: JobOptions): Promise<Prepared | undefined> {
  const { format, sessionId, run, rounds, correction } = input;
  const { body = [], signal, onStream } = options;
  const read = tryToRead(engine, format, await decompress(body, input.contentEncoding));
  if (!read) return undefined;
  const { sent, conversation } = read;
  const streamed = wireCodecFor(format).endpoint.asksForStream(sent);
  if (streamed) onStream?.();

  const { kind, focus } = tellKind(input, conversation);
  const relayed = { conversation, run, rounds, correction };
  const call = { format, request: sent, sessionId, kind, focus, signal, relayed, wayIn: "relay" } as const;
  const { view: whole, addedTools, lastClientNode } = await assemble(engine, call);
  const { request, ...view } = whole;
  return {
    body: request === sent ? undefined : joinPieces(request),
    view,
    kind,
    streamed,
    settings: Object.fromEntries(Object.entries(sent).filter(([, value]) => /^(number|boolean)$/.test(typeof value))),
    addedTools,
    lastClientNode,
    noCompaction: conversation.noCompaction,
  };
}

function tryToRead({ reader }: Engine, format: Format, bytes: Uint8Array) {
  try {
    const sent = reader.parseBody(format, bytes);
    return { sent, conversation: readRequest(format, sent) };
  } catch (error) {
    if (error instanceof LimitError) throw error;
    return undefined;
  }
}

function tellKind(
  { isSide, rounds, correction }: PrepareInput,
  conversation: Conversation,
): { kind: RequestKind; focus?: string } {
  if (isSide === true || (isSide && !conversation.toolNames.length) || conversation.asksCompaction)
    return { kind: "side" };
  if (correction) return { kind: "repair" };
  if (rounds) return { kind: "hidden" };
  // A reply of our own would break a chain of replies that the provider holds.
  const command = conversation.held ? undefined : findCompressCommand(conversation);
  return command ? { kind: "compress", focus: command.focus } : { kind: "main" };
}
