import type { Config } from "./config/schema.ts";
import type { Usage } from "./formats/codec.ts";
import { codecFor, type Format, readRequest } from "./formats/index.ts";
import { isUntouched, rewriteOf } from "./policy/layout.ts";
import { type Decision, keepCut, makeCut } from "./policy/make-cut.ts";
import { calibrate } from "./policy/record.ts";
import { assess, type Situation } from "./policy/situation.ts";
import { statsOf, type ViewStats } from "./policy/stats.ts";
import { whenToCut } from "./policy/timing.ts";
import { commitOf, viewIdOf } from "./store/commit-of.ts";
import type { Store } from "./store/store.ts";
import { buildTranscript, nameSession } from "./transcript/transcript.ts";
import { LeantailError } from "./util/errors.ts";
import { asObject } from "./util/json.ts";

export interface Engine {
  store: Store;
  config: Config;
  warn(message: string): void;
}

export interface AssembleOptions<Request> {
  format: Format;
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
  /** These two tell `observe` which call the usage is for. */
  id: string;
  format: Format;
}

/** What only leantail's own ways in ask for. */
export interface Extras {
  compress?: { focus?: string };
  /** When each item of a recorded history was written, by its position. */
  times?: number[];
}

/** The way of a request: read it, find the last cut, keep that cut or make a new one, record it, write the view. */
export async function assemble<Request>(
  engine: Engine,
  options: AssembleOptions<Request>,
  extras: Extras = {},
): Promise<View<Request>> {
  const { store, config } = engine;
  const { format, request, now = Date.now() } = checked(options);
  const transcript = buildTranscript(readRequest(format, request));
  const { conversation, messages } = transcript;
  const session = options.sessionId ? { name: options.sessionId } : nameSession(transcript);
  const nodes = messages.map(({ node }) => node);
  const timeOf = (index: number) => extras.times?.[messages[index]?.source.position ?? 0] || now;
  for (const why of [conversation.noEviction, conversation.noCompaction])
    if (why) engine.warn(`left to the provider: ${why}`);

  const viewOf = (situation: Situation, decision: Decision): View<Request> => ({
    request: isUntouched(decision.layout)
      ? request
      : (codecFor(format).write(asObject(request), conversation, rewriteOf(decision.layout)) as Request),
    sessionId: session.name,
    stats: statsOf(situation, decision),
    id: viewIdOf(session.name, transcript, decision.record),
    format,
  });

  // It goes round again only where a parallel request recorded its cut first, and then takes that cut.
  for (;;) {
    const past = await store.findPast({ sessionId: session.name, nodes });
    const situation = assess({ transcript, config, now, ...past });
    const { reason, rent } = extras.compress ? { reason: "compress" as const, rent: 0 } : whenToCut(situation);
    let decision = keepCut(situation, rent);
    if (!nodes.length) return viewOf(situation, decision);
    try {
      if (reason) {
        const seen = await store.timesOf(nodes);
        const times = nodes.map((node, index) => seen.get(node) ?? timeOf(index));
        decision = makeCut(situation, { reason, times, focus: extras.compress?.focus });
      }
      const view = viewOf(situation, decision);
      if (await store.commit(commitOf({ situation, decision, view, session, held: past.held, timeOf }))) return view;
    } catch (error) {
      // Nothing may leave the view before it is stored, so the request goes on with the cut that it inherited.
      if (extras.compress) throw error;
      warnIfUnavailable(engine, error, "this request goes on with its last cut");
      return viewOf(situation, keepCut(situation));
    }
  }
}

export async function observeUsage(engine: Engine, { id, stats }: View<unknown>, usage: Usage): Promise<void> {
  if (usage.promptTokens <= 0) return;
  const calibration = calibrate({ estimated: stats.tokensAfter / stats.calibration, reported: usage.promptTokens });
  await engine.store
    .observe({ viewId: id, usage, calibration })
    .catch((error: unknown) => warnIfUnavailable(engine, error, "this call's usage is not recorded"));
}

function warnIfUnavailable(engine: Engine, error: unknown, consequence: string): void {
  if (!(error instanceof LeantailError) || error.code !== "store_unavailable") throw error;
  engine.warn(`${error.message}; ${consequence}`);
}

function checked<Request>(options: AssembleOptions<Request>): AssembleOptions<Request> {
  const { now, sessionId } = options;
  if (now !== undefined && (typeof now !== "number" || Number.isNaN(new Date(now).getTime()))) {
    throw new LeantailError("invalid_input", "now must be a time in milliseconds");
  }
  if (sessionId != null && typeof sessionId !== "string")
    throw new LeantailError("invalid_input", "sessionId must be a string");
  return options;
}
