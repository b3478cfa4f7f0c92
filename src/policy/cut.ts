import { hashOf } from "../transcript/hash.ts";
import type { PayloadClass } from "../transcript/payload-class.ts";

/** What stands in the view for one original. These shapes are stored. */
export interface Edit {
  /** The message's index in the transcript, and the original's among those of the message. Thinking counts in neither. */
  message: number;
  slot: number;
  /** The edit applies only while this is still the original in that place. */
  hash: string;
  payloadClass: PayloadClass;
  /** For an argument, the notice that its call's result carries. */
  text: string;
  /** The text keeps part of the original, which a later cut may evict. */
  clipped?: boolean;
}

export interface Compaction {
  summary: string;
  /** The index of the tail's first message. */
  tailStart: number;
  /** The indices of earlier messages that stay: system messages, and turns that hold tool state or an open call. */
  survivors: number[];
}

export interface Edits {
  compaction?: Compaction;
  /** In the order made. A later edit of an original replaces an earlier one. */
  edits: Edit[];
}

/** A cut holds the text that it produced, so no later version or setting can change a view that was sent. */
export interface Cut extends Edits {
  id: string;
}

export function sealCut({ compaction, edits }: Edits): Cut {
  return { id: hashOf(JSON.stringify([compaction ?? null, edits])), compaction, edits };
}
