import type * as z from "zod";
import { hashText } from "../transcript/hash.ts";
import type { compactionSchema, editSchema, editsSchema } from "./stored-schemas.ts";

/** What stands in the view for one original. These shapes are stored. */
export type Edit = z.infer<typeof editSchema>;

export type Compaction = z.infer<typeof compactionSchema>;

export type Edits = z.infer<typeof editsSchema>;

/** A cut holds the text that it produced, so no later version or setting can change a view that was sent. */
export interface Cut extends Edits {
  id: string;
}

export function sealCut({ compaction, edits, pinned }: Edits): Cut {
  const id = hashText(JSON.stringify([compaction ?? null, edits, ...(pinned ? [pinned] : [])]));
  return { id, compaction, edits, pinned };
}
