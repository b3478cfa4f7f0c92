import * as z from "zod";
import { count, hash } from "../../base/field-schemas.ts";
import { nodeSchema, originalSchema, sessionSchema, trailSchema } from "../../store/row-schemas.ts";

// The lines of an export that differ from the stored rows. Every other line is a row as it is stored.

export const headerLine = sessionSchema.extend({ runs: z.array(hash), lines: count, trail: trailSchema.optional() });

/** It holds the client's objects whole, so that other programs can read them. */
export const nodeLine = nodeSchema.omit({ hash: true, body: true }).extend({ node: hash, items: z.array(z.unknown()) });

/** Its text is left out where a message holds it. */
export const originalLine = originalSchema.partial({ text: true });
