import { flatMap } from "../../base/lists.ts";
import { KEPT_HEAD } from "../../core/policy/rewrites.ts";
import type { Standing, Trail } from "../../store/rows.ts";
import { type Placed, partsIn } from "./placed-sketch.ts";

/** Where this many turns go at once from the start of a history, or give way to other text, no person deleted them. */
const MANY_TURNS = 3;
const MOST_REMEMBERED = 40;

/** The originals that a request no longer has. It tells what a rewind or an edit took back from what was left behind. */
export function findLeft(options: {
  before: Placed[];
  now: Placed[];
  /** The messages that stand in both, and how many the two begin with. */
  pairs: [Placed, Placed][];
  prefix: number;
  lastGap: Trail["gap"];
  hasOtherText: boolean;
  goesOn: boolean;
}): { left: { hash: string; standing: Standing }[]; editedInside: boolean; gap?: Trail["gap"] } {
  const { before, now, pairs, prefix, lastGap, hasOtherText, goesOn } = options;
  const hashes = new Set(partsIn(now).map(({ hash }) => hash));
  const likenesses = new Set(partsIn(now).map(({ likeness }) => likeness));
  const isGone = ({ parts }: Placed) => parts.some(({ isSaid, likeness }) => isSaid && !likenesses.has(likeness));
  const goneTurns = new Set(flatMap(before, (message) => (message.isReply && isGone(message) ? [message.turn] : [])));
  // A result that the client has only blanked is still part of the conversation.
  const lostFrom = ({ parts, turn }: Placed) =>
    parts.filter(({ hash, isSaid }) => !hashes.has(hash) && (isSaid || goneTurns.has(turn)));

  const [first] = pairs.find(([was]) => was.turn > 0) ?? [];
  const [last] = pairs.findLast(([was]) => was.isReply) ?? [];
  const isInside = (turn: number) => Boolean(first && last && first.turn <= turn && turn < last.turn);
  const wasCompacted = hasOtherText && [...goneTurns].filter(isInside).length >= MANY_TURNS;

  const [resumed] = pairs.find(([was]) => was.index >= prefix) ?? [];
  const onlyLoses = goesOn && !hasOtherText;
  const gap = onlyLoses && resumed && first && first.index < prefix ? before.slice(prefix, resumed.index) : [];
  const isKeptHead = prefix <= KEPT_HEAD && gap.filter(({ isReply }) => isReply).length >= MANY_TURNS;
  const hasSlid = gap.length > 0 && (lastGap?.at === prefix || isKeptHead);

  function standingOf({ index, turn }: Placed): Standing {
    // Clients add retrieved text or a note to the newest turn, and drop it when they go on.
    const wasSentOnce = onlyLoses && turn === before.at(-1)?.turn && !goneTurns.has(turn);
    const isInGap = hasSlid && index < prefix + gap.length;
    if (!first || wasSentOnce || isInGap || (wasCompacted && isInside(turn))) return "earlier";
    return index >= first.index || (!turn && first.turn === 1 && first.isReply) ? "undone" : "earlier";
  }
  const left = flatMap(before, (message) =>
    // What differs from a new text only as a clock does may be a date that was corrected.
    lostFrom(message).map(({ hash, likeness }) => ({
      hash,
      standing: likenesses.has(likeness) ? "undone" : standingOf(message),
    })),
  );
  const slidBefore = hasSlid && lastGap?.at === prefix ? lastGap.hashes.filter((hash) => !hashes.has(hash)) : [];
  const gapHashes = hasSlid ? [] : flatMap(gap, lostFrom).map(({ hash }) => hash);
  return {
    left: [...left, ...slidBefore.map((hash) => ({ hash, standing: "earlier" as const }))],
    editedInside: before.some(
      (message) => isInside(message.turn) && isGone(message) && standingOf(message) === "undone",
    ),
    gap: gap.length ? { at: prefix, hashes: gapHashes.slice(0, MOST_REMEMBERED) } : undefined,
  };
}
