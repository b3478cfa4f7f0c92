import type { Config } from "./config/schema.ts";
import { type Usage, wholeCounts } from "./formats/codec.ts";
import { type Format, readRequest, type Shape, shapeFor } from "./formats/index.ts";
import type { Narrator } from "./narrative/narrator.ts";
import { isUntouched, type Layout, rewriteOf } from "./policy/layout.ts";
import { type Decision, keepCut, makeCut } from "./policy/make-cut.ts";
import { calibrate, type Lesson, type Offer } from "./policy/record.ts";
import { assess, layOutNewCut, type Situation } from "./policy/situation.ts";
import { statsOf, type ViewStats } from "./policy/stats.ts";
import { type CutReason, whenToCut } from "./policy/timing.ts";
import { commitOf, viewIdOf } from "./store/commit-of.ts";
import { frameOf } from "./store/frame.ts";
import type { Past } from "./store/store.ts";
import type { StoreWithMemory } from "./store/with-memory.ts";
import type { Conversation } from "./transcript/message.ts";
import { PLAIN_TOOLS, recallToolsAmong } from "./transcript/pointer.ts";
import { buildTranscript, nameSession, type Transcript } from "./transcript/transcript.ts";
import { isUnavailable, LeantailError, messageOf } from "./util/errors.ts";
import { asObject } from "./util/json.ts";

const MOST_TRIES = 8;

export interface Engine {
  store: StoreWithMemory;
  config: Config;
  /** It may be told the same thing on every request. */
  warn(message: string): void;
  narrator: Narrator;
}

export interface AssembleOptions<Request, F extends Shape = Format> {
  format: F;
  /** The whole request, as it would go to the provider. It is never changed. */
  request: Request;
  /** A label that groups branches for search. Without it, the session is named by its first reply. */
  sessionId?: string;
  /** In milliseconds since 1970. */
  now?: number;
}

export interface View<Request> {
  /** What to send. It shares unchanged objects with the caller's request, and is that request where nothing changed. */
  request: Request;
  sessionId: string;
  stats: ViewStats;
  /** These tell `observe` which call the usage is for. */
  id: string;
  format: Shape;
  model: string;
  at: number;
}

/** What only leantail's own ways in ask for. */
export interface Extras {
  compress?: { focus?: string };
  /** When each item of a recorded history was written, by its position. */
  times?: number[];
  /** The request, where the caller has read it already. */
  transcript?: Transcript;
  /** What the store holds of it, where the caller has just asked. */
  past?: Past;
  /** Whether the proxy has added the recall tools to it. */
  offer?: Offer;
  /** It is a later round of a reply, which the client will see joined to the first. */
  hidden?: boolean;
  /** The view names only the recall tools that the request offers. */
  offeredToolsOnly?: boolean;
  /** A title, a token count or the client's own compaction. It gets the inherited cut, and changes nothing. */
  side?: boolean;
  /** Set where the provider refused the last view of this request. */
  lesson?: Lesson;
  run?: string;
  signal?: AbortSignal;
}

/** The way of a request: read it, find the last cut, keep that cut or make a new one, record it, write the view. */
export async function assemble<Request>(
  engine: Engine,
  options: AssembleOptions<Request, Shape>,
  extras: Extras = {},
): Promise<View<Request>> {
  const { store, config, narrator } = engine;
  const { format, request, now = Date.now() } = checked(options);
  const { transcript = buildTranscript(readRequest(format, request)), offer, lesson, run, hidden, signal } = extras;
  const { conversation } = transcript;
  const tools = recallToolsAmong(conversation.toolNames) ?? (extras.offeredToolsOnly ? undefined : PLAIN_TOOLS);
  const session = nameSession(transcript, options.sessionId);
  const nodes = transcript.messages.map(({ node }) => node);
  const timeOf = (index: number) => extras.times?.[conversation.messages[index]?.position ?? 0] || now;
  for (const why of [conversation.noEviction, conversation.noCompaction]) {
    if (why) engine.warn(`left to the provider: ${why}`);
  }

  const viewOf = (situation: Situation, decision: Decision): View<Request> => ({
    request: applyLayout(format, request, conversation, decision.layout),
    sessionId: session.name,
    stats: statsOf(situation, decision),
    id: viewIdOf(session.name, transcript, decision.record),
    format,
    model: conversation.model,
    at: now,
  });
  const cut = async (situation: Situation, reason: CutReason, focus?: string) => {
    const seen = await store.timesOf(nodes);
    const wanted = { reason, focus, times: nodes.map((node, index) => seen.get(node) ?? timeOf(index)) };
    const plain = makeCut(situation, wanted);
    const tailStart = plain.made?.kind === "compact" && plain.layout.compaction?.tailStart;
    const narrative = tailStart && (await narrator.narrate({ transcript, tailStart, focus, config, signal }));
    return narrative ? makeCut(situation, { ...wanted, narrative }) : plain;
  };

  // It goes round again only where the store changed meanwhile, as when a parallel request recorded its cut first.
  const attempt = async (given?: Past, tries = 1): Promise<View<Request>> => {
    const past = given ?? (await store.findPast({ sessionId: session.name, nodes }));
    const situation = assess({ transcript, config, tools, offer, lesson, now, ...past });
    if (!nodes.length || extras.side || conversation.asksCompaction) return viewOf(situation, keepCut(situation));
    const compress = extras.compress ?? past.compress;
    const { reason, rent } = whenToCut(situation, { compress, lesson });
    // The caller looked before this request had its turn, and the one before may have made this very cut.
    if (reason && given) return attempt();
    try {
      const decision = reason ? await cut(situation, reason, compress?.focus) : keepCut(situation, rent);
      const view = viewOf(situation, decision);
      const frame = frameOf(format, asObject(request), transcript);
      if (await store.commit(commitOf({ situation, decision, past, view, frame, session, run, hidden, timeOf })))
        return view;
      if (tries < MOST_TRIES) return await attempt(undefined, tries + 1);
      throw new LeantailError("store_unavailable", "the store keeps changing under this conversation");
    } catch (error) {
      // Nothing may leave the view before it is stored, so the request goes on with the cut that it inherited.
      if (extras.compress || signal?.aborted) throw error;
      engine.warn(`${messageOf(error)}; requests go on with their last cut`);
      const layout = lesson?.bound ? layOutNewCut(situation, situation.cut ?? { edits: [] }) : situation.layout;
      return viewOf(situation, { ...keepCut(situation), layout });
    }
  };
  return extras.side ? attempt(extras.past) : narrator.oneAtATime({ transcript, config }, () => attempt(extras.past));
}

/** The last resort, with no store: the whole history, less any thinking that an earlier cut may have made invalid. */
export function withoutStaleThinking<Request>(
  config: Config,
  { format, request }: AssembleOptions<Request, Shape>,
  { lesson, offer }: Pick<Extras, "lesson" | "offer"> = {},
): Request {
  const transcript = buildTranscript(readRequest(format, request));
  const situation = assess({ transcript, config, lesson, offer, now: 0 });
  return applyLayout(format, request, transcript.conversation, layOutNewCut(situation, { edits: [] }));
}

export function applyLayout<Request>(
  format: Shape,
  request: Request,
  conversation: Conversation,
  layout: Layout,
): Request {
  return isUntouched(layout)
    ? request
    : (shapeFor(format).write(asObject(request), conversation, rewriteOf(layout)) as Request);
}

/** A `side` request is billed, and has no view in the store. */
export async function observeUsage(engine: Engine, view: View<unknown>, reported: Usage, side = false): Promise<void> {
  const { id, sessionId, model, at, stats } = view;
  const usage = wholeCounts(reported);
  if (!usage.promptTokens) return;
  const calibration = calibrate({ estimated: stats.tokensAfter / stats.calibration, reported: usage.promptTokens });
  try {
    await engine.store.observe({ sessionId, bill: { view: side ? undefined : id, model, at, ...usage }, calibration });
  } catch (error) {
    if (!isUnavailable(error)) throw error;
    engine.warn(`${messageOf(error)}; usage goes unrecorded`);
  }
}

function checked<Request>(options: AssembleOptions<Request, Shape>): AssembleOptions<Request, Shape> {
  const { now, sessionId } = options;
  if (now !== undefined && (typeof now !== "number" || Number.isNaN(new Date(now).getTime()))) {
    throw new LeantailError("invalid_input", "now must be a time in milliseconds");
  }
  if (sessionId != null && typeof sessionId !== "string")
    throw new LeantailError("invalid_input", "sessionId must be a string");
  return options;
}
