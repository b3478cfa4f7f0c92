import { z } from "zod";
import { PAYLOAD_CLASSES } from "../transcript/payload-class.ts";
import { count, flag, hash, text, time } from "../util/field-schemas.ts";
import { CUT_REASONS } from "./timing.ts";
import { LAYERS } from "./view-figures.ts";

// What the policy hands to the store. The types are inferred from these schemas, which may only gain optional fields.

export const editSchema = z.object({
  /** The message's index in the transcript, and the original's among those of the message. Thinking counts in neither. */
  message: count,
  slot: count,
  /** The edit applies only while this is still the original in that place. */
  hash,
  payloadClass: z.enum(PAYLOAD_CLASSES),
  /** For an argument, the notice that its call's result carries. */
  text,
  /** The text keeps part of the original, which a later cut may evict. */
  clipped: z.boolean().optional(),
});

export const compactionSchema = z.object({
  summary: text,
  /** The index of the tail's first message. */
  tailStart: count,
  /** The indices of earlier messages that stay: system messages, and turns that hold tool state or an open call. */
  survivors: z.array(count),
});

export const editsSchema = z.object({
  compaction: compactionSchema.optional(),
  /** In the order made. A later edit of an original replaces an earlier one. */
  edits: z.array(editSchema),
});

export const rangeSchema = z.tuple([count, count]);

export const addedToolsSchema = z.object({
  /** What stands before their names. Unset where it added none. */
  prefix: text.optional(),
  /** The setting was off when the conversation began. */
  off: z.boolean().optional(),
});

export const requestRecordSchema = z.object({
  /** The id of the cut that it was sent with. */
  cut: hash.optional(),
  at: time,
  /** What dead tokens have cost since the last cut, in uncached input tokens. */
  rent: z.number(),
  /** Reported tokens for each estimated one. */
  calibration: z.number().positive(),
  /** Set where the provider has refused a prompt as too long: the window that the model really has. */
  window: z.number().optional(),
  model: text,
  /** Hashes of the system prompt with the tools, and of the settings that shape a view. */
  preamble: hash,
  settings: hash,
  /** Those of the settings that differ from the defaults, by section. */
  customSettings: z.record(text, z.record(text, z.unknown())).optional(),
  /** The last cut could not get under the threshold. */
  stuck: z.boolean(),
  /** A model that binds thinking has seen this history, so stale thinking stays out for good. */
  bound: z.boolean(),
  /** The recall tools that the proxy added to the request. */
  offer: addedToolsSchema.optional(),
  /** Where the thinking is that was not produced under the current cut. */
  staleThinking: z.array(rangeSchema),
  /** A hash of the newest reply's thinking, which its node does not cover. */
  signature: hash.optional(),
  /** Its cut answered a `compress`, whose view the provider may never see. */
  unsent: flag,
});

export const layersSchema = z.partialRecord(z.enum(LAYERS), z.number());

export const removalSchema = z.object({
  layer: z.enum(["conversation", ...PAYLOAD_CLASSES]),
  tool: text.optional(),
  evicted: z.number(),
  summarised: z.number(),
});

export const viewFiguresSchema = z.object({
  model: text,
  /** The whole request, and the view. */
  whole: layersSchema,
  sent: layersSchema,
  threshold: z.number(),
  /** What is new since the request before. */
  added: z.number(),
  /** The cache of the request before was still alive, so the whole history would have hit it. */
  warm: flag,
  /** A cut has been made since the last view that the provider saw. */
  afterCut: flag,
  /** Set where the request asks for a cache with a price of its own. */
  cacheWrite: z.number().optional(),
  /** What is in the request only for recall: the tools, their calls and their results. */
  recallTokens: z.number().optional(),
  /** The recall calls that are new in it. In a recall round, its newest turn has no other. */
  recalls: count.optional(),
  recallRound: flag,
  /** How far eviction has put off the threshold. */
  delay: z.object({ tokens: z.number(), turns: z.number() }).optional(),
  cut: z
    .object({
      kind: z.enum(["evict", "compact"]),
      reason: z.enum(CUT_REASONS),
      tokensUncut: z.number(),
      removed: z.array(removalSchema),
    })
    .optional(),
});
