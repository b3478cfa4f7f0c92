import * as z from "zod";
import { SERVICE_TIERS } from "../base/config/service-tiers.ts";
import { count, text } from "../base/field-schemas.ts";

// What the formats hand to the store. The types are inferred from these schemas, which may only gain optional fields.

export const usageSchema = z.object({
  promptTokens: count,
  cacheReadTokens: count,
  cacheWriteTokens: count,
  /** Those of the written tokens that have the longer lifetime, where the provider says. */
  longWriteTokens: count.optional(),
  outputTokens: count,
  /** Set where the provider says that it served the call faster or slower than usual, at another price. */
  tier: z.enum(SERVICE_TIERS).optional(),
});

export const answerSchema = z.object({
  id: text,
  text,
  media: z.object({ mediaType: text, data: text }).optional(),
  isError: z.boolean(),
});
