import { expectCompactionAt } from "../base/config/compaction-points.ts";
import { sum } from "../base/lists.ts";
import { formatCount } from "../base/text.ts";
import { originalsIn } from "../core/transcript/transcript.ts";
import { describeOriginal } from "../store/new-rows.ts";
import type { CompactionPoint } from "../store/store.ts";
import type { Engine, EngineCall } from "./engine.ts";
import type { Reading } from "./read.ts";

/** One freak turn can make an agent compact a small history, so no lower point than this is learnt. */
export const LOWEST_POINT = 64_000;

/** What a learnt point is stored under. It has the expected one, so a change to the agent's settings starts afresh. */
export function identifyPoint({ client }: EngineCall, model: string): Omit<CompactionPoint, "tokens"> | undefined {
  return client?.agent ? { agent: client.agent, model, expected: expectCompactionAt(model, client) } : undefined;
}

/**
 * The agent is about to replace its history. The newest messages are in no other request, so they are stored for search.
 * If it compacts unasked, the size at which it did is remembered, so that the next cut comes first.
 */
export async function noteClientCompaction({ store, warn }: Engine, reading: Reading): Promise<void> {
  const { call, state, stored, placement, writtenAt } = reading;
  const { transcript, ancestor, layout, record } = state;
  const last = transcript.messages.at(-1);
  const unseen = originalsIn(transcript.messages.slice(stored.held))
    // The words that end the request are the agent's own prompt for a summary.
    .filter(({ part, message }) => !(message === last && part.kind === "text"))
    .map((original) => describeOriginal(original, writtenAt(original.message.index)));
  // A session that this request would take or share may be a stranger's.
  const isSure = placement.id === placement.storedId && !placement.step.trail?.shared && !placement.step.detaches;
  if (unseen.length && isSure) await store.keepOriginals(placement.id, unseen);

  const point = identifyPoint(call, record.model);
  // Under any other mode the agent was not sent the view that is measured here.
  if (!point || !ancestor || state.mode !== "cut" || call.client?.compaction !== "automatic") return;
  const added = sum(transcript.messages.slice(ancestor.index + 1), ({ tokens }) => tokens);
  const tokens = Math.max(LOWEST_POINT, Math.round((layout.tokens - added) * record.calibration));
  if (tokens >= (state.compactsAt ?? Infinity)) return;
  await store.learnPoint({ ...point, tokens });
  warn(
    `${point.agent} compacted by itself at about ${formatCount(tokens)} tokens on ${point.model}; leantail will cut before that, until "leantail forget --learnt"`,
  );
}
