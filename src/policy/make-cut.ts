import { scoreAnchors } from "../transcript/score-anchors.ts";
import { clipNewest } from "./clip-newest.ts";
import { compact } from "./compact.ts";
import { type Cut, sealCut } from "./cut.ts";
import { type CutInputs, evict } from "./evict.ts";
import type { Layout } from "./layout.ts";
import type { RequestRecord } from "./record.ts";
import { layOutNewCut, type RequestState } from "./request-state.ts";
import { stalePayloads } from "./stale-payloads.ts";
import { chooseTail } from "./tail.ts";
import { allThinking } from "./thinking.ts";
import { COMPACTION_MARGIN, type CutReason } from "./timing.ts";
import { describeSettings } from "./view-settings.ts";

/** At the threshold, eviction alone will do if it leaves at most this share of it. */
const CLEAR_OF_THRESHOLD = 0.75;

/** What a request is sent with. */
export interface Decision {
  layout: Layout;
  record: RequestRecord;
  /** Set where the view does not extend the one before. */
  made?: { cut: Cut; kind: "evict" | "compact"; reason: CutReason };
}

export function keepCut({ layout, record }: RequestState, rent = record.rent): Decision {
  return { layout, record: { ...record, rent } };
}

/** Makes a cut, or keeps the inherited one where a new one would change nothing. */
export function makeCut(
  state: RequestState,
  options: { reason: CutReason; times: number[]; focus?: string; narrative?: string },
): Decision {
  const { transcript, limits, ancestor } = state;
  const { reason } = options;
  const settings = describeSettings(state);
  const inputs: CutInputs = { ...state, ...options, anchorScores: scoreAnchors(transcript) };
  const inherited = settings.settings === state.record.settings ? state.cut : undefined;
  const layout = shrink(inputs, layOutNewCut(state, inherited ?? { edits: [] }), reason);
  const cut = sealCut(layout);
  const record = { ...state.record, ...settings, rent: 0 };

  const same = cut.id === (state.cut ?? sealCut({ edits: [] })).id && reason !== "history";
  // The first binding model to see an edited history takes the old thinking out, and that is a cut too.
  const newlyBound = record.bound && !ancestor?.record.bound && state.layout.withoutThinking.size > 0;
  if (same && !newlyBound) {
    return { layout: state.layout, record: { ...record, stuck: state.layout.tokens >= limits.threshold } };
  }
  const compacted = cut.compaction && cut.compaction !== inherited?.compaction;
  return {
    layout,
    record: {
      ...record,
      cut: cut.id,
      unsent: reason === "compress" || undefined,
      stuck: layout.tokens >= limits.threshold,
      staleThinking: transcript.conversation.keepsThinking ? record.staleThinking : allThinking(transcript),
    },
    made: { cut, kind: compacted ? "compact" : "evict", reason },
  };
}

function shrink(inputs: CutInputs, start: Layout, reason: CutReason): Layout {
  const { config, limits, transcript } = inputs;
  const best = evictOrCompact(inputs, start, reason);
  const mayEdit = (config.eviction.enabled || config.compression.enabled) && !transcript.conversation.noEviction;
  return best.tokens > limits.window && mayEdit ? clipNewest(inputs, best) : best;
}

function evictOrCompact(inputs: CutInputs, start: Layout, reason: CutReason): Layout {
  const { limits, focus, ancestor, record } = inputs;
  const evictStale = (layout: Layout) => evict(inputs, layout, stalePayloads(inputs, layout));
  const evicted = evictStale(start);
  const urgency = compactionUrgency(inputs, { start, evicted, reason });
  const tail = urgency && chooseTail(inputs, urgency);
  if (!tail) return evicted;

  let compacted = compact(inputs, tail);
  if (reason === "compress" && start.compaction && compacted.tokens <= limits.window) {
    // Asking twice changes nothing, and asking for another focus or model is obeyed though the view may grow.
    if (start.compaction.summary === compacted.compaction?.summary) return start;
    if (focus || ancestor?.record.model !== record.model) return compacted;
  }
  const toBeat = reason === "compress" ? start.tokens : evicted.tokens * (urgency === "early" ? COMPACTION_MARGIN : 1);
  // A verbatim tail brings back what earlier cuts evicted from it, which can cost more than the summary saves.
  if (compacted.tokens > limits.window || (compacted.tokens >= toBeat && urgency !== "early")) {
    compacted = evictStale(compacted);
  }
  return compacted.tokens < toBeat ? compacted : evicted;
}

function compactionUrgency(
  { config, limits }: RequestState,
  { start, evicted, reason }: { start: Layout; evicted: Layout; reason: CutReason },
) {
  if (reason === "compress") return "required";
  if (!config.compression.enabled) return undefined;
  if (reason === "refused" || evicted.tokens > limits.window) return "required";
  const stillNear = start.tokens >= limits.threshold && evicted.tokens > limits.threshold * CLEAR_OF_THRESHOLD;
  if (stillNear || reason === "idle") return "threshold";
  return evicted.tokens > limits.early ? "early" : undefined;
}
