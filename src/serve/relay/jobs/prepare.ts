import type { Client } from "../../../base/config/compaction-points.ts";
import { isKnownModel } from "../../../base/config/models.ts";
import type { Config } from "../../../base/config/schema.ts";
import { withWindows } from "../../../base/config/with-windows.ts";
import type { JsonObject } from "../../../base/json.ts";
import { isNumberOrFlag } from "../../../base/json.ts";
import { bodyLimit, LimitError } from "../../../base/limits.ts";
import { budgetsFor } from "../../../core/policy/budgets.ts";
import type { PingPlan } from "../../../core/policy/keep-alive.ts";
import type { Load } from "../../../core/policy/media-budget.ts";
import type { AddedTools, Correction } from "../../../core/policy/record.ts";
import { findCommand } from "../../../core/transcript/commands.ts";
import type { Conversation } from "../../../core/transcript/message.ts";
import { nameOpenClawChat } from "../../../core/transcript/openclaw.ts";
import { BYTES_PER_TOKEN } from "../../../core/transcript/tokens.ts";
import { assemble } from "../../../engine/assemble.ts";
import type { Engine, RequestKind, RunningRounds, View } from "../../../engine/engine.ts";
import type { Caller } from "../../../engine/reach/caller.ts";
import { readRequest, wireCodecFor } from "../../../formats/index.ts";
import { CLOUDS, type CloudName } from "../../../formats/providers/clouds.ts";
import { decompress } from "../bodies.ts";
import type { Identity } from "../identify.ts";
import { checkSize } from "../size-notice.ts";
import type { JobOptions } from "./index.ts";
import { obeyCommand } from "./obey-command.ts";
import { type BodyFormat, readBody } from "./read-body.ts";
import { withRealModel } from "./reveal-model.ts";

export interface PrepareInput extends BodyFormat {
  /** Set where the route says whether the reply is a stream. */
  streams?: boolean;
  cloud?: CloudName;
  /** The models that the cloud's replies have named, by the name that was asked for. */
  reportedModels?: Map<string, string>;
  caller: Caller;
  placedIn?: string;
  toolsOverMcp?: boolean;
  isClaudeLogin?: boolean;
  isSubAgent?: boolean;
  /** Set where this proxy only watches, whatever the settings say. */
  watch?: boolean;
  isSide: Identity["isSide"];
  rounds?: RunningRounds;
  correction?: Correction;
  client?: Client;
  /** The most bytes that the body may be decompressed to for now. */
  room?: number;
  /** What the upstream has said of windows, by model. Unset where it cannot be asked. */
  listedWindows?: Map<string, number | null>;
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
  pings?: PingPlan;
  /** Nothing is known of its model's window, and the upstream has not been asked. */
  isWindowUnknown?: boolean;
  /** The name that the client asked for, where that may hide the model. */
  ownName?: string;
  /** What the user must be told, in place of the model's reply. */
  notice?: string;
}

/** Undefined where the body is no request in the route's format. It is then for the provider to say what is wrong. */
export async function prepare(
  given: Engine,
  input: PrepareInput,
  options: JobOptions,
): Promise<Prepared | "needs more room" | { needsWindowOf: string } | undefined> {
  const { format, placedIn, toolsOverMcp, isClaudeLogin, rounds, correction, client } = input;
  const engine: Engine = { ...given, config: adaptConfig(given.config, input) };
  const { body = [], signal, onStream } = options;
  const limit = bodyLimit(engine.config.limits);
  const room = Math.min(input.room ?? Infinity, limit.most);
  const bytes = await decompress(body, input.contentEncoding, { ...limit, most: room }).catch((error: unknown) => {
    if (!(error instanceof LimitError && room < limit.most)) throw error;
  });
  if (!bytes) return "needs more room";
  const read = tryToRead(engine, input, bytes);
  if (!read) return undefined;
  const caller = { ...input.caller, label: nameOpenClawChat(read.conversation, input.caller.label) };
  const { sent, conversation, ownName } = await withRealModel(engine, { ...input, caller }, read);
  const { model } = conversation;
  const mayAsk = engine.config.mode === "cut" && model !== "" && input.listedWindows?.has(model) === false;
  const isWindowUnknown = mayAsk && !isKnownModel(model, engine.config);
  if (input.listedWindows?.get(model) === null) return { needsWindowOf: model };
  // Most requests need not wait for the answer. This one would be cut on the strength of a guess.
  if (isWindowUnknown && bytes.length / BYTES_PER_TOKEN >= budgetsFor(model, engine.config).thresholdTokens)
    return { needsWindowOf: model };
  const notice = checkSize(conversation, bytes.length, limit);
  const streamed = input.streams ?? wireCodecFor(format).endpoint.asksForStream?.(sent) ?? false;
  if (streamed) onStream?.();

  const relayed = { conversation, toolsOverMcp, isClaudeLogin, rounds, correction };
  const kind = tellKind(input, conversation);
  const call = { format, request: sent, caller, placedIn, kind, signal, client, relayed, wayIn: "relay" } as const;
  // A reply of our own would break a chain of replies that the provider holds, and a sub-agent's prompt is a model's.
  const command = kind === "main" && !conversation.held && !input.isSubAgent && findCommand(conversation, engine);
  const obeyed = command ? await obeyCommand(engine, call, command) : undefined;
  const { view: whole, addedTools, lastClientNode, load, pings, asItCame } = obeyed ?? (await assemble(engine, call));
  const { request, ...view } = whole;
  return {
    body: request === sent ? undefined : read.toBody(request),
    view,
    kind: obeyed ? (obeyed.reply ? "side" : "compress") : kind,
    streamed,
    settings: Object.fromEntries(Object.entries(sent).filter(([, value]) => isNumberOrFlag(value))),
    addedTools,
    lastClientNode,
    noCompaction: conversation.noCompaction,
    load,
    pings,
    isWindowUnknown,
    ownName,
    notice: obeyed?.reply ?? (kind === "main" && !asItCame ? notice : undefined),
  };
}

function adaptConfig(config: Config, { watch, cloud, client, listedWindows = new Map() }: PrepareInput): Config {
  const known = withWindows(config, [...listedWindows, ...Object.entries(client?.settings?.windows ?? {})]);
  if (!watch && !cloud) return known;
  return {
    ...known,
    mode: watch ? "watch" : config.mode,
    limits: { ...(cloud && CLOUDS[cloud].limits), ...config.limits },
  };
}

function tryToRead(engine: Engine, input: BodyFormat, bytes: Uint8Array) {
  try {
    const { request: sent, ...rest } = readBody(engine, input, bytes);
    return { ...rest, sent, conversation: readRequest(input.format, sent) };
  } catch (error) {
    if (error instanceof LimitError) throw error;
    return undefined;
  }
}

function tellKind({ isSide, rounds, correction }: PrepareInput, conversation: Conversation): RequestKind {
  if (isSide === true || (isSide && !conversation.toolNames.length) || conversation.asksCompaction) return "side";
  if (correction) return "repair";
  return rounds ? "hidden" : "main";
}
