import type { Role } from "../transcript/message.ts";
import { isUnmarked, LEAST_CACHED_TOKENS } from "./cache-habits.ts";
import { sharedFront, stablePieces, tokensInFront } from "./front.ts";
import type { Decision } from "./make-cut.ts";
import type { RequestState } from "./request-state.ts";

export type Lifetime = "usual" | "long";

/** One block of a view, as the provider's cache counts them. */
export interface PromptBlock {
  /** The tools and the system prompt are `fixed`. */
  role: Role | "fixed";
  takesMark: boolean;
  /** The client's own. */
  mark?: Lifetime;
}

/** A view's blocks in the order of the prompt, and what its route allows. */
export interface MarkablePrompt<Block extends PromptBlock = PromptBlock> {
  blocks: Block[];
  /** The most marks in one request, the client's included. */
  most: number;
  /** A mark finds an entry that ends within this many blocks, its own included. */
  lookBack: number;
  hasLongLifetime: boolean;
}

/** A mark to add, or one of the client's to lengthen. */
export interface Mark<Block> {
  block: Block;
  lifetime: Lifetime;
}

/** A front keeps the longer lifetime until that has lost what this many writes of it cost extra. */
const FRONT_WRITES_ON_CREDIT = 2;

/** How far the longer lifetime reaches in the view that a decision gives. */
export function longReach(
  { transcript, model }: RequestState,
  { record, layout }: Decision,
): "fixed" | "front" | undefined {
  const { allowed, depth, longGain } = record.habits ?? {};
  if (!allowed || !longGain || (!depth && isUnmarked(transcript.conversation))) return undefined;
  // A front is repeated by later cuts, and its entry holds the system prompt too, so it need not wait for a first pause.
  const premium = (model.longCache?.write ?? 0) - model.cacheWrite;
  const credit = depth ? tokensInFront(layout.compaction) * premium * FRONT_WRITES_ON_CREDIT : 0;
  const balance = longGain.front + (credit ? Math.max(longGain.fixed, 0) + credit : Math.min(longGain.fixed, 0));
  if (layout.compaction && model.longCache && balance > 0) return "front";
  return longGain.fixed > 0 && transcript.preamble.tokens * record.calibration >= LEAST_CACHED_TOKENS
    ? "fixed"
    : undefined;
}

/** Says where leantail's cache marks go in a view, and how long they last. No mark of the client's is moved or shortened. */
export function planMarks<Block extends PromptBlock>(
  state: RequestState,
  decision: Decision,
  prompt: MarkablePrompt<Block>,
): Mark<Block>[] {
  const { blocks, most, lookBack, hasLongLifetime } = prompt;
  const places = findPlaces(state, decision, blocks);
  const reach = hasLongLifetime ? longReach(state, decision) : undefined;
  const chosen = new Set(blocks.flatMap(({ mark }, index) => (mark ? [index] : [])));
  const choose = (index = -1) => chosen.size < most && blocks[index]?.takesMark && chosen.add(index);

  if (decision.record.habits?.depth) {
    const { end, front, summary, resume, fixed } = places;
    choose(end);
    const finders = [...chosen, ...(chosen.size < most ? front.slice(-1) : [])];
    if (!finders.some((index) => index >= resume && index - resume < lookBack)) choose(resume);
    choose(front.at(-1));
    if (![...chosen].some((index) => blocks[index]?.role === "fixed")) choose(fixed);
    for (const index of [summary, ...front]) choose(index);
  }
  if (reach && ![...chosen].some((index) => blocks[index]?.role === "fixed")) choose(places.fixed);

  // A longer lifetime may not follow a shorter one. Where the client has asked for the longer, all marks have it.
  const wanted = reach === "front" ? (places.front.at(-1) ?? -1) : reach ? places.history - 1 : -1;
  const isAllLong =
    hasLongLifetime && state.transcript.conversation.cache?.ttlMs === (state.model.longCache?.ttlMs ?? 0);
  const lastLong = Math.max(wanted, ...[...chosen].filter((index) => blocks[index]?.mark === "long"));
  return blocks.flatMap((block, index): Mark<Block>[] => {
    if (!chosen.has(index)) return [];
    const isLong = index <= lastLong || (isAllLong && !block.mark);
    const lifetime = isLong ? "long" : "usual";
    return lifetime === block.mark ? [] : [{ block, lifetime }];
  });
}

/** The indices of the blocks that are worth a mark. One that the view lacks is -1. */
function findPlaces(state: RequestState, { layout, record, made }: Decision, blocks: PromptBlock[]) {
  const { conversation, preamble } = state.transcript;
  const { compaction } = layout;
  const depth = record.habits?.depth;
  const lastBefore = (end: number) => blocks.findLastIndex(({ takesMark }, index) => takesMark && index < end);
  const isCacheable = (tokens: number) => tokens * record.calibration >= LEAST_CACHED_TOKENS;
  const history = blocks.findLastIndex(({ role }) => role === "fixed") + 1;
  // The summary's blocks come first in the history.
  const front = stablePieces(compaction).map((_, index) => history + index);
  const afterReply = blocks.findLastIndex(({ role }) => role === "assistant") + 1;
  const reply = blocks.findLastIndex(({ role }, index) => role !== "assistant" && index < afterReply) + 1;

  const cachesHistory = Boolean(conversation.marks) && state.model.needsCacheMarks && isCacheable(layout.tokens);
  const end = depth === "end" ? lastBefore(blocks.length) : depth === "reply" ? lastBefore(afterReply) : -1;
  // Where the entry that this call can read ends: at the last prompt's end, or after a cut in the front that it repeats.
  const lastEnd = state.model.needsCacheMarks && depth === "end" && reply > history ? lastBefore(reply) : -1;
  const repeated = front[sharedFront(state.layout.compaction, compaction) - 1] ?? -1;
  return {
    history,
    fixed: isCacheable(preamble.tokens) ? lastBefore(history) : -1,
    front,
    summary: compaction ? history + (compaction.front?.length ?? 0) : -1,
    end: cachesHistory ? end : -1,
    resume: made ? repeated : lastEnd,
  };
}
