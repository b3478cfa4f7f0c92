import { isClosedModel } from "../../../base/config/model-terms.ts";
import { isKnownModel } from "../../../base/config/models.ts";
import { withEverywhere } from "../../../base/config/projects.ts";
import type { Config } from "../../../base/config/schema.ts";
import { withServed, withWindows } from "../../../base/config/with-windows.ts";
import { withoutMarks } from "../../../base/config/without-marks.ts";
import { HttpError } from "../../../base/errors.ts";
import { isNumberOrFlag, type JsonObject } from "../../../base/json.ts";
import { bodyLimit, LimitError } from "../../../base/limits.ts";
import { budgetsFor } from "../../../core/policy/budgets.ts";
import { findCommand } from "../../../core/transcript/commands.ts";
import type { Conversation } from "../../../core/transcript/message.ts";
import { BYTES_PER_TOKEN } from "../../../core/transcript/tokens.ts";
import { type Assembled, assemble } from "../../../engine/assemble.ts";
import type { Engine, EngineCall, RequestKind, View } from "../../../engine/engine.ts";
import { readTranscript } from "../../../engine/read.ts";
import { settingsFor } from "../../../engine/settings-for.ts";
import { readRequest, wireCodecFor } from "../../../formats/index.ts";
import { CLOUDS } from "../../../formats/providers/clouds.ts";
import { decompress } from "../bodies.ts";
import type { CallFacts } from "../identify.ts";
import { checkSize } from "../size-notice.ts";
import type { JobOptions } from "./index.ts";
import { obeyCommand } from "./obey-command.ts";
import { type BodyFormat, readBody } from "./read-body.ts";
import { withRealModel } from "./reveal-model.ts";

type Asked = CallFacts & Pick<EngineCall, "rounds" | "correction" | "guess" | "waitsSince">;

/**
 * The statuses with which `prepare` says what it lacks, as only a status and a message pass between threads. No client
 * gets one. A step supplies more room, or the window of the model that the message names. A body that is no request goes
 * on, for the provider to say what is wrong.
 */
export const LACKS = { room: 507, window: 428, request: 422 };

/** A view that is ready to go upstream, and what the relay must know to handle its reply. */
export interface Prepared extends Omit<Assembled<unknown>, "view"> {
  /** Unset where the client's own bytes go as they came. */
  body?: Uint8Array;
  view: Omit<View<unknown>, "request">;
  kind: RequestKind;
  streamed: boolean;
  /** The request's numbers and flags. */
  settings: JsonObject;
  noCompaction?: string;
  /** The upstream may know its model's window better than the table does, and has not been asked. */
  isWindowUnknown?: boolean;
  /** The name that the client asked for, where that may hide the model. */
  ownName?: string;
  /** It repairs a view whose cache marks were refused. */
  lostMarks?: boolean;
  /** What the user must be told, in place of the model's reply. */
  notice?: string;
}

export async function prepare(given: Engine, asked: Asked, options: JobOptions): Promise<Prepared> {
  const { format, listed, isNearby } = asked;
  const engine: Engine = { ...given, config: adaptConfig(given.config, asked) };
  const { body = [], signal, onStream } = options;
  const limit = bodyLimit(engine.config.limits);
  const room = Math.min(asked.room ?? Infinity, limit.most);
  const bytes = await decompress(body, asked.contentEncoding, { ...limit, most: room }).catch((error: unknown) => {
    throw error instanceof LimitError && room < limit.most ? new HttpError(LACKS.room, "it needs more room") : error;
  });
  const { toBody, modelInUrl, ...read } = readAsRequest(engine, asked, bytes);
  const caller = { ...asked.caller, label: engine.conventions.readLabel(read.conversation.system, asked.caller.label) };
  const kind = tellKind(asked, read.conversation);
  const call = await withRealModel(engine, { ...asked, ...read, caller, kind, signal }, modelInUrl);
  const { request: sent, conversation, ownName } = call;
  const { model } = conversation;
  engine.config = settingsFor(engine.config, call, () => readTranscript(engine, call));
  const isWindowUnknown = checkWindow(engine.config, asked, { model, bytes: bytes.length });
  engine.config = withServed(engine.config, model, { ...listed?.answers.get(model), isNearby });
  if (asked.refuseMarks?.includes(model)) engine.config = withoutMarks(engine.config);
  const notice = checkSize(conversation, bytes.length, limit);
  const streamed = asked.streams ?? wireCodecFor(format).endpoint.asksForStream?.(sent) ?? false;
  if (streamed) onStream?.();

  // A reply of our own would break a chain of replies that the provider holds, and a sub-agent's prompt is a model's.
  const command = kind === "main" && !conversation.held && !asked.isSubAgent && findCommand(conversation, engine);
  const obeyed = command ? await obeyCommand(engine, call, command) : undefined;
  const assembled = obeyed ?? (await assemble(engine, call));
  const { request, ...view } = assembled.view;
  return {
    ...assembled,
    body: request === sent ? undefined : toBody(request),
    view,
    kind: obeyed ? (obeyed.reply ? "side" : "compress") : kind,
    streamed,
    settings: Object.fromEntries(Object.entries(sent).filter(([, value]) => isNumberOrFlag(value))),
    noCompaction: conversation.noCompaction,
    isWindowUnknown,
    ownName,
    lostMarks: asked.correction?.refusesMarks,
    notice: obeyed?.reply ?? (kind === "main" && !assembled.asItCame ? notice : undefined),
  };
}

/** Whether the upstream is still to be asked for the model's window. It throws where the request must wait for the answer. */
function checkWindow(config: Config, { listed, isNearby }: Asked, { model, bytes }: { model: string; bytes: number }) {
  if (!listed || !model || config.mode === "off") return false;
  const answer = listed.answers.get(model);
  if (answer) return false;
  const isOwnServer = config.models[model]?.self_hosted ?? (listed.about === "all" || undefined);
  const mayBeSelfHosted = isOwnServer ?? (listed.about === "open" && !isClosedModel(model));
  const isUnknown = mayBeSelfHosted || (config.mode === "cut" && !isKnownModel(model, config));
  // Most requests need not wait. A large one would be cut on the strength of a guess, and even a small one may not fit a
  // server nearby, which answers at once. A name with no version, size or tag is more often a gateway's alias.
  const isLikelyOwn = isNearby && (isOwnServer ?? (mayBeSelfHosted && /[\d:]|gguf/i.test(model)));
  const isLarge = () => bytes / BYTES_PER_TOKEN >= budgetsFor(model, config).thresholdTokens;
  if (answer === null || (isUnknown && (isLikelyOwn || isLarge()))) throw new HttpError(LACKS.window, model);
  return isUnknown;
}

function adaptConfig(config: Config, { watch, cloud, client }: Asked): Config {
  const known = withWindows(config, Object.entries(client?.settings?.windows ?? {}));
  if (!watch && !cloud) return known;
  return {
    ...(watch ? withEverywhere(known, { mode: "watch" }) : known),
    limits: { ...(cloud && CLOUDS[cloud].limits), ...config.limits },
  };
}

function readAsRequest(engine: Engine, body: BodyFormat, bytes: Uint8Array) {
  try {
    const read = readBody(engine, body, bytes);
    return { ...read, conversation: readRequest(body.format, read.request, engine.conventions) };
  } catch (error) {
    throw error instanceof LimitError
      ? error
      : new HttpError(LACKS.request, `not a request in the ${body.format} format`);
  }
}

function tellKind({ isSide, rounds, correction }: Asked, conversation: Conversation): RequestKind {
  if (isSide === true || (isSide && !conversation.toolNames.length) || conversation.asksCompaction) return "side";
  if (correction) return "repair";
  return rounds ? "hidden" : "main";
}
