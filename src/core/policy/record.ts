import type * as z from "zod";
import type { Cut } from "./cut.ts";
import type { addedToolsSchema, rangeSchema, requestRecordSchema } from "./stored-schemas.ts";

/** Messages from the first index up to, but not including, the second. */
export type Range = z.infer<typeof rangeSchema>;

/** The recall tools that the proxy added to a request. */
export type AddedTools = z.infer<typeof addedToolsSchema>;

/** What a request leaves for those that continue it. This shape is stored. */
export type RequestRecord = z.infer<typeof requestRecordSchema>;

/** The deepest recorded ancestor of a request. */
export interface Ancestor {
  index: number;
  record: RequestRecord;
  /** Unset where the record names no cut, or one that has been deleted. */
  cut?: Cut;
  /** Different prompts went out from this node, under other cuts or with hidden rounds, so nobody knows which a reply answers. */
  contested: boolean;
}

/** What a provider's refusal has shown to be wrong in a record. */
export type Correction = Partial<
  Pick<RequestRecord, "window" | "reservesOutput" | "calibration" | "bound" | "needsThinking" | "sizeLimits">
> & { refusesMarks?: boolean; isGuessedLimit?: boolean };

/** What the provider's replies have shown. This shape is stored. */
export type Observed = NonNullable<RequestRecord["observed"]>;
