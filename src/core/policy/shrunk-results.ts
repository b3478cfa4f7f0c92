import { sum } from "../../base/lists.ts";
import { hashText } from "../transcript/hash.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import { type Original, originalsIn } from "../transcript/transcript.ts";
import type { Edit } from "./cut.ts";
import type { Layout } from "./layout.ts";
import { sizeIn } from "./size-in.ts";

// Some clients shorten their old results in place. A placeholder is smaller still, is in the provider's cache, and leads
// to the whole original. So it stays.

/** Undefined for anything but a result. */
export const hashCallOf = ({ part, call }: Original): string | undefined =>
  part.kind === "result" && call ? hashText([call.part.id, call.part.tool, call.part.text].join("\n")) : undefined;

/** Whether this is the original that an edit was made for, or what the client has left of it. */
export function appliesTo(edit: Edit, original: Original | undefined): original is Original {
  if (!original || original.hash === edit.hash) return original !== undefined;
  return edit.call !== undefined && edit.call === hashCallOf(original) && original.tokens > estimateTokens(edit.text);
}

/** How many tokens of a view the provider must cache again in any case, as the client has changed a text before them. */
export function countLostTokens({ kept, edited }: Layout, changed: Set<string>): number {
  const older = kept.filter(({ turn }) => turn < (kept.at(-1)?.turn ?? 0));
  const originals = originalsIn(older);
  const first = originals.findIndex((original) => changed.has(original.hash) && !edited.has(original));
  if (first < 0) return 0;
  return sum(originals.slice(first), (original) => sizeIn({ edited }, original));
}
