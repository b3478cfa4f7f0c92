import type { Client } from "../../config/compaction-points.ts";
import { assemble } from "../../engine/assemble.ts";
import type { Engine, RequestKind, RunningRounds, View } from "../../engine/engine.ts";
import { type Format, readRequest, wireCodecFor } from "../../formats/index.ts";
import type { Load } from "../../policy/media-budget.ts";
import type { AddedTools, Correction } from "../../policy/record.ts";
import { findCompressCommand } from "../../transcript/compress-command.ts";
import type { Conversation } from "../../transcript/message.ts";
import type { JsonObject } from "../../util/json.ts";
import { joinPieces } from "../../util/json-pieces.ts";
import { bodyLimit, LimitError } from "../../util/limits.ts";
import { decompress } from "../bodies.ts";
import type { isSideRequest } from "../client-hints.ts";
import { checkSize } from "../size-notice.ts";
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
  client?: Client;
  /** The most bytes that the body may be decompressed to for now. */
  room?: number;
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
  load: Load;
  /** What the user must be told, in place of the model's reply. */
  notice?: string;
}

/** Undefined where the body is no request in the route's format. It is then for the provider to say what is wrong. */
export async function prepare(
  engine: Engine,
  input: PrepareInput,
  options: JobOptions,
): Promise<Prepared | "needs more room" | undefined> {
  const { format, sessionId, run, rounds, correction, client } = input;
  const { body = [], signal, onStream } = options;
  const limit = bodyLimit(engine.config.limits);
  const room = Math.min(input.room ?? Infinity, limit.most);
  const bytes = await decompress(body, input.contentEncoding, { ...limit, most: room }).catch((error: unknown) => {
    if (!(error instanceof LimitError && room < limit.most)) throw error;
  });
  if (!bytes) return "needs more room";
  const read = tryToRead(engine, format, bytes);
  if (!read) return undefined;
  const { sent, conversation } = read;
  const notice = checkSize(conversation, bytes.length, limit);
  const streamed = wireCodecFor(format).endpoint.asksForStream(sent);
  if (streamed) onStream?.();

  const { kind, focus } = tellKind(input, conversation);
  const relayed = { conversation, run, rounds, correction };
  const call = { format, request: sent, sessionId, kind, focus, signal, client, relayed, wayIn: "relay" } as const;
  const { view: whole, addedTools, lastClientNode, load } = await assemble(engine, call);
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
    load,
    notice: kind === "main" ? notice : undefined,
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
