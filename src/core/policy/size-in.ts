import { oncePerObject } from "../../base/once-per-value.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { Original } from "../transcript/transcript.ts";
import type { Edit } from "./cut.ts";
import type { Layout } from "./layout.ts";

export const tokensInEdit = oncePerObject(({ text }: Edit) => estimateTokens(text));

/** The tokens that an original takes in a view: its own, or those of what stands for it. */
export function sizeIn({ edited }: Pick<Layout, "edited">, original: Original): number {
  const edit = edited.get(original);
  return edit ? tokensInEdit(edit) : original.tokens;
}
