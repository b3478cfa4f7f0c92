import { estimateTokens } from "../transcript/tokens.ts";

/** Something that wants a place in a part of the summary. */
export interface Claim {
  /** Its wordings, from the shortest to the fullest. */
  texts: string[];
  /**
   * With one number, every claim gets its shortest wording, best first, before any gets a fuller one. With a number for
   * each wording, the best wordings come first, whichever claims they belong to.
   */
  rank: number | number[];
  /** How well it matches the focus, which counts before its rank. */
  relevance: number;
  /** Printed once above a run of claims that share it. */
  heading?: string;
}

/** Greater than any rank. */
const LEVEL = 1e6;

/** The wording that each claim gets, within a budget in tokens. What is `granted` already counts against it, and stays. */
export function chooseWordings<Key>(
  claims: Map<Key, Claim>,
  budget: number,
  granted = new Map<Key, string>(),
): Map<Key, string> {
  const steps = [...claims]
    .flatMap(([key, claim]) =>
      claim.texts.map((text, level) => {
        const rank = Array.isArray(claim.rank) ? (claim.rank[level] ?? 0) : claim.rank - level * LEVEL;
        return { key, claim, text, rank, focused: Math.sign(claim.relevance), level };
      }),
    )
    .sort(
      (a, b) =>
        b.focused - a.focused ||
        (a.focused && (a.level - b.level || b.claim.relevance - a.claim.relevance)) ||
        b.rank - a.rank,
    );
  const chosen = new Map(granted);
  const headings = new Set<string | undefined>([undefined]);
  const sizeOf = (text: string | undefined) => (text === undefined ? 0 : estimateTokens(`${text}\n`));
  let left = budget;
  for (const text of chosen.values()) left -= sizeOf(text);
  for (const { key, claim, text, level } of steps) {
    const had = chosen.get(key);
    if (had !== undefined && claim.texts.lastIndexOf(had) >= level) continue;
    const cost = sizeOf(text) - sizeOf(had) + (headings.has(claim.heading) ? 0 : sizeOf(claim.heading));
    if (cost > left) continue;
    left -= cost;
    chosen.set(key, text);
    headings.add(claim.heading);
  }
  return chosen;
}

/** The lines that fit a budget in tokens, in the order of the claims and under their headings. */
export function grant(claims: Claim[], budget: number): string[] {
  const chosen = chooseWordings(new Map(claims.map((claim) => [claim, claim])), budget);
  const lines: string[] = [];
  let current: string | undefined;
  for (const claim of claims) {
    const text = chosen.get(claim);
    if (text === undefined) continue;
    if (claim.heading && claim.heading !== current) lines.push(claim.heading);
    current = claim.heading;
    lines.push(text);
  }
  return lines;
}
