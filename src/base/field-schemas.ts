import * as z from "zod";

// The kinds of field that stored rows are made of.

export const text = z.string();
export const hash = z.string().regex(/^[0-9a-f]{32}$/);
export const count = z.int().min(0);
/** Milliseconds since 1970, within what a `Date` can hold. */
export const time = z.number().min(-8e15).max(8e15);
/** A flag that is left out when it is false, to keep the row short. */
export const flag = z.literal(true).optional();
