import { estimateTokens } from "../transcript/tokens.ts";
import type { Original } from "../transcript/transcript.ts";
import type { Written } from "./trace-quotes.ts";

/** An item that competes for room in a part of the summary. */
export interface Claim {
  /** Alternative wordings of the item, from the shortest to the fullest. At most one is printed. */
  texts: string[];
  /**
   * The item's priority; higher goes first. With one number, every claim gets its shortest wording before any gets a
   * fuller one. With a number for each wording, wordings are chosen by that number, whichever claims they belong to.
   */
  rank: number | number[];
  /** How well the item matches the focus. This takes precedence over `rank`. */
  relevance: number;
  /** Printed once above a run of claims that share it. */
  heading?: string;
  /** The originals that it quotes. */
  from?: Original[];
}

/** Subtracted from a claim's rank for each fuller wording. It exceeds any rank, so all shorter wordings come first. */
const FULLER_WORDING_PENALTY = 1e6;

/**
 * Chooses a wording for each claim that fits, within a budget in tokens. The wordings in `granted` were chosen earlier:
 * they count against the budget, and are kept or replaced by fuller ones.
 */
export function chooseWordings<Key>(
  claims: Map<Key, Claim>,
  budget: number,
  granted = new Map<Key, string>(),
): Map<Key, string> {
  const steps = [...claims]
    .flatMap(([key, claim]) =>
      claim.texts.map((text, level) => {
        const rank = Array.isArray(claim.rank) ? (claim.rank[level] ?? 0) : claim.rank - level * FULLER_WORDING_PENALTY;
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
  const countTokens = (text: string | undefined) => (text === undefined ? 0 : estimateTokens(`${text}\n`));
  let left = budget;
  for (const text of chosen.values()) left -= countTokens(text);
  for (const { key, claim, text, level } of steps) {
    const had = chosen.get(key);
    if (had !== undefined && claim.texts.lastIndexOf(had) >= level) continue;
    const cost = countTokens(text) - countTokens(had) + (headings.has(claim.heading) ? 0 : countTokens(claim.heading));
    if (cost > left) continue;
    left -= cost;
    chosen.set(key, text);
    headings.add(claim.heading);
  }
  return chosen;
}

/** The lines that fit a budget in tokens, in the order of the claims and under their headings. */
export function grant(claims: Claim[], budget: number): Written[] {
  const chosen = chooseWordings(new Map(claims.map((claim) => [claim, claim])), budget);
  const lines: Written[] = [];
  let current: string | undefined;
  for (const claim of claims) {
    const text = chosen.get(claim);
    if (text === undefined) continue;
    if (claim.heading && claim.heading !== current) lines.push({ text: claim.heading });
    current = claim.heading;
    lines.push({ text, from: claim.from });
  }
  return lines;
}
