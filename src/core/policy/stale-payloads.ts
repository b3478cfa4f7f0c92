import { sum } from "../../base/lists.ts";
import { FRAMED_WORDS_LABEL } from "../summary/kept-from-results.ts";
import { findFailure } from "../transcript/failure.ts";
import { findInstructionFile, instructionReads } from "../transcript/instruction-files.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { Original } from "../transcript/transcript.ts";
import { heldAttachments } from "./held-attachments.ts";
import { type Layout, originalsShown } from "./layout.ts";
import { firstProtected } from "./protected.ts";
import type { RequestState } from "./request-state.ts";
import { sizeIn } from "./size-in.ts";
import { toolPolicy } from "./tool-policy.ts";

const INSTRUCTION_TOKENS = 8000;

/** What one placeholder stands for: a result, a piece of media, or all the heavy arguments of a call. */
export interface Payload {
  originals: [Original, ...Original[]];
  /** Its size in the view as it is. */
  tokens: number;
}

/** The payloads of a view that are big enough, old enough, unprotected and allowed by their tool's policy. */
export function stalePayloads(state: RequestState, layout: Layout): Payload[] {
  const { transcript, config, record } = state;
  if (!config.eviction.enabled || transcript.conversation.noEviction) return [];
  const protectedFrom = firstProtected(state, "eviction");
  const held = new Set(heldAttachments(state, layout));
  let instructions: Set<Original> | undefined;

  const payloads = originalsShown(layout).map((original) => payloadAt(original, layout));
  return payloads.filter((payload): payload is Payload => {
    if (!payload) return false;
    const [original] = payload.originals;
    if (held.has(original) || state.pinned.originals.has(original)) return false;
    const { call, message, part } = original;
    // An argument's notice is written into its result, so that is the message which must be free to edit.
    const host = part.kind === "argument" ? call?.results[0] : original;
    if (!host || host.part.fixed || host.message.index >= protectedFrom) return false;
    // A placeholder that quotes the user's words stays as it is, until others need their place in the budget.
    const placeholder = layout.edited.get(original)?.text;
    if (placeholder && state.framedText().has(original)) return false;
    if (placeholder?.includes(FRAMED_WORDS_LABEL)) return true;
    const policy = toolPolicy(call, config);
    const age = transcript.newestTurn - message.turn;
    if (!policy.evict || age < policy.min_age_turns || payload.tokens * record.calibration < policy.min_tokens)
      return false;
    if (call && findInstructionFile(call)) {
      instructions ??= instructionsToKeep(state);
      if (instructions.has(original)) return false;
    }
    const recentError =
      age < policy.keep_errors_turns && [original, ...(call?.results ?? [])].some((one) => findFailure(one));
    return !recentError;
  });
}

/** The newest reads of skills and rules files. Any file can bear such a name, so they have a budget. */
function instructionsToKeep({ transcript, limits }: RequestState): Set<Original> {
  const kept = new Set<Original>();
  let left = Math.min(INSTRUCTION_TOKENS, limits.room / 8);
  for (const read of instructionReads(transcript).toReversed()) {
    if (read.tokens > left) continue;
    left -= read.tokens;
    kept.add(read);
  }
  return kept;
}

function payloadAt(original: Original, { edited }: Layout): Payload | undefined {
  const { part, call } = original;
  const edit = edited.get(original);
  if (part.fixed || (edit && !edit.clipped)) return undefined;
  if (part.kind === "result" || part.kind === "media") {
    return { originals: [original], tokens: sizeIn({ edited }, original) };
  }
  if (call?.arguments[0] !== original) return undefined;
  return {
    originals: [original, ...call.arguments.slice(1)],
    tokens: edit ? estimateTokens(edit.text) : sum(call.arguments, ({ tokens }) => tokens),
  };
}
