import { sum } from "../../base/lists.ts";
import { finalResult } from "../transcript/background.ts";
import { hashText } from "../transcript/hash.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { Telling, ToldRow } from "./conversation/tell-conversation.ts";
import { planInForce } from "./plans.ts";
import type { SummarySource } from "./source.ts";
import type { Written } from "./trace-quotes.ts";

/** A shorter piece would save too little to be worth a block of its own. */
const LEAST_PIECE_TOKENS = 1000;
const LATEST = "The user's latest request, which the turns below are working on";

/** Finished rows of the conversation, which later summaries repeat byte for byte so that a cache can hold them. */
export interface Piece {
  text: string;
  /** The index of the first message that it does not tell. */
  end: number;
  /** A hash of all that it states. It may be repeated only while that is the same. */
  basis: string;
}

/** The conversation as a summary has it. It opens with the pieces of `front`, of which the first `repeated` are old. */
export interface Arranged {
  written: Written[];
  front: Piece[];
  repeated: number;
}

/**
 * Beside the messages themselves, rows state three things that later turns can change: the folder that paths are
 * shortened by, how a call that went on in the background ended, and what became of a plan.
 */
function hashBasis(source: SummarySource, end: number): string {
  const { transcript, messages, root } = source;
  const calls = source.calls.filter(({ message }) => message.index < end);
  // Such a result may come after `end`, where the node does not cover its text.
  const results = calls
    .map((call) => finalResult(call, transcript, messages.length))
    .map((result) => result && [result.message.index, result.hash]);
  const { latest, open } = planInForce(source);
  const plan = latest && latest.message.index < end && [latest.message.index, open];
  return hashText(JSON.stringify([messages[end - 1]?.node, root, results, plan || null]));
}

const joinRows = (rows: ToldRow[]) => rows.map(({ text }) => text).join("\n");

/**
 * Puts the pieces of an earlier front in place of the rows that they tell, for as long as they are true and the whole
 * takes at most `most` tokens. They were told when there was more room, so they say no less than those rows would.
 * Without `earlier`, the conversation gets no front.
 */
export function arrangeRows(
  source: SummarySource,
  { rows, latest }: Telling,
  { earlier, most }: { earlier?: Piece[]; most: number },
): Arranged {
  const rowsAfter = (pieces: Piece[]) => rows.filter(({ start }) => start >= (pieces.at(-1)?.end ?? 0));
  const holds = (pieces: Piece[]) => {
    const [last, rest] = [pieces.at(-1), rowsAfter(pieces)];
    if (!last) return true;
    // A request that is left out may correct one that a piece still shows.
    if (rest.some(({ omitsRequest }) => omitsRequest)) return false;
    const tokens = sum([...pieces, ...rest], ({ text }) => estimateTokens(text));
    return rest[0]?.start === last.end && tokens <= most && hashBasis(source, last.end) === last.basis;
  };
  const kept = [...(earlier ?? [])];
  while (!holds(kept)) kept.pop();

  const fresh = rowsAfter(kept);
  // The last row may go on in the tail.
  const [finished, end] = [joinRows(fresh.slice(0, -1)), fresh.at(-1)?.start ?? 0];
  const grows = earlier && estimateTokens(finished) >= LEAST_PIECE_TOKENS;
  const front = grows ? [...kept, { text: finished, end, basis: hashBasis(source, end) }] : kept;

  // Which request is the latest will change, so the front does not say.
  const isInFront = latest && latest.message.index < (front.at(-1)?.end ?? 0);
  const label = (row: ToldRow) =>
    latest && !isInFront && row.start <= latest.message.index && latest.message.index < row.end
      ? { ...row, text: row.text.replace(latest.text, () => `${LATEST}:\n${latest.text}`) }
      : row;
  const pointer = isInFront ? [{ text: `${LATEST}, is message ${latest.message.number} above.` }] : [];
  return {
    written: [...kept.map(({ text }) => ({ text })), ...fresh.map(label), ...pointer],
    front,
    repeated: kept.length,
  };
}
