/** Tool text gets at least one place in this many. */
const PLACES = 3;
/** A passage of tool text keeps its own place if it has less than this share of the score of the one it would pass. */
const LEAST_SHARE = 0.25;

interface Scored {
  candidate: { said: number; echo: boolean };
  score: number;
}

/**
 * Moves the best tool text up among passages that are in order of their scores. What was said ranks higher, and a
 * subject that was much talked about would otherwise fill an answer without the one result that has the fact.
 */
export function sharePlaces<Passage extends Scored>(ranked: Passage[]): Passage[] {
  const fromTools = ranked.filter(({ candidate }) => !candidate.said && !candidate.echo);
  const placed = new Set<Passage>();
  let taken = 0;
  for (const passage of ranked) {
    const next = fromTools[taken];
    const isDue = (taken + 1) * PLACES <= placed.size + 1;
    if (next && (next === passage || (isDue && next.score >= LEAST_SHARE * passage.score))) {
      placed.add(next);
      taken++;
    }
    placed.add(passage);
  }
  return [...placed];
}
