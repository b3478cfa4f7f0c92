import { queryTerms } from "../transcript/terms.ts";

const FILLER = new Set(
  queryTerms("a an and about all for focus in is it keep of on or our that the this to we what with"),
);
const MAX_TERMS = 32;

/** Scores a text by the share of the focus's words that it holds. */
export function relevanceTo(focus = ""): (text: string) => number {
  const terms = queryTerms(focus)
    .filter((term) => !FILLER.has(term))
    .slice(0, MAX_TERMS);
  if (!terms.length) return () => 0;
  return (text) => {
    const lower = text.toLowerCase();
    return terms.filter((term) => lower.includes(term)).length / terms.length;
  };
}
