import { estimateTokens } from "../transcript/tokens.ts";

/** Something that wants a place in a part of the summary. */
export interface Claim {
  /** Its wordings, from the shortest to the fullest. */
  texts: string[];
  rank: number;
  /** How well it matches the focus, which counts before its rank. */
  relevance: number;
  /** Printed once above a run of claims that share it. */
  heading?: string;
}

/**
 * Fills a budget in tokens. Every claim gets its shortest wording, best first, before any gets a fuller one; claims
 * that match the focus get theirs in full before the rest get any. The lines keep the order of the claims.
 */
export function grant(claims: Claim[], budget: number): { lines: string[]; refused: number } {
  const ranked = claims.toSorted((a, b) => b.relevance - a.relevance || b.rank - a.rank);
  const granted = new Map<Claim, string>();
  const headings = new Set<string | undefined>([undefined]);
  let left = budget;
  for (const group of [ranked.filter(({ relevance }) => relevance), ranked.filter(({ relevance }) => !relevance)]) {
    for (let level = 0; group.some(({ texts }) => level < texts.length); level++) {
      for (const claim of group) {
        const text = claim.texts[level];
        if (text === undefined) continue;
        const heading = headings.has(claim.heading) ? "" : `${claim.heading}\n`;
        const cost = estimateTokens(`${heading}${text}\n`) - estimateTokens(granted.get(claim) ?? "");
        if (cost > left) continue;
        left -= cost;
        granted.set(claim, text);
        headings.add(claim.heading);
      }
    }
  }

  const lines: string[] = [];
  let current: string | undefined;
  for (const claim of claims) {
    const text = granted.get(claim);
    if (text === undefined) continue;
    if (claim.heading && claim.heading !== current) lines.push(claim.heading);
    current = claim.heading;
    lines.push(text);
  }
  return { lines, refused: claims.length - granted.size };
}
