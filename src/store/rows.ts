import type * as z from "zod";
import type {
  billSchema,
  cutSchema,
  nodeSchema,
  originalSchema,
  recordSchema,
  roundsSchema,
  sessionSchema,
  trailSchema,
  viewSchema,
} from "./row-schemas.ts";

// What a store holds. The fields are defined and described in row-schemas.ts.

/** An original, with where a session first met it. */
export type StoredOriginal = z.infer<typeof originalSchema>;
export type OriginalKind = StoredOriginal["kind"];
export type Standing = NonNullable<StoredOriginal["standing"]>;

/** A message, or an envelope: a request less its messages. */
export type StoredNode = z.infer<typeof nodeSchema>;

/** A session as its latest request left it. */
export type SessionState = z.infer<typeof sessionSchema>;

export type Trail = z.infer<typeof trailSchema>;
/** The part of a trail that is small enough to read on every call. */
export type TrailEnd = Omit<Trail, "sketches">;

/** A cut holds only what it adds to the cut that it extends, so each text is stored once. */
export type StoredCut = z.infer<typeof cutSchema>;

export type StoredRecord = z.infer<typeof recordSchema>;

/** The rounds behind one reply, as the model gave them. */
export type HiddenRounds = z.infer<typeof roundsSchema>;

export const idOfRounds = ({ parent, key }: HiddenRounds): string => `${parent} ${key}`;

/** A view that was sent: all that it takes to write it again, and its figures. */
export type SentView = z.infer<typeof viewSchema>;

/** What the provider reported for one reply. */
export type Bill = z.infer<typeof billSchema>;

export interface Ledger {
  /** Oldest first. */
  views: SentView[];
  bills: Bill[];
}

/** All that a store holds of one session. */
export interface SessionDump extends Ledger {
  session: SessionState;
  /** Formats 1 and 2 have none. */
  trail?: Trail;
  /** Each after its parent. */
  nodes: StoredNode[];
  originals: StoredOriginal[];
  cuts: StoredCut[];
  records: StoredRecord[];
  rounds: HiddenRounds[];
  /** The hashes of the runs that it was seen under. */
  runs: string[];
}
