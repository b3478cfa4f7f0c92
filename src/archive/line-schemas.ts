import { z } from "zod";
import { SHAPE_NAMES } from "../formats/index.ts";
import { LAYERS } from "../policy/entry.ts";
import { CUT_REASONS } from "../policy/timing.ts";
import { ORIGINAL_KINDS } from "../store/rows.ts";
import { PAYLOAD_CLASSES } from "../transcript/payload-class.ts";

// The lines of an export. Each gives the stored shape of the same name.

const hash = z.string().regex(/^[0-9a-f]{32}$/);
const count = z.int().min(0);
const time = z.number().min(-8e15).max(8e15);
const ranges = z.array(z.tuple([count, count]));
const layers = z.partialRecord(z.enum(LAYERS), z.number());
const yes = z.literal(true).optional();
const text = z.string();

export const header = z.object({
  id: text.min(1),
  title: text,
  format: z.enum(SHAPE_NAMES),
  model: text,
  messages: count,
  head: hash,
  frame: hash,
  createdAt: time,
  updatedAt: time,
  runs: z.array(hash),
  lines: count,
});

export const node = z.object({ node: hash, parent: hash.optional(), at: time, items: z.array(z.unknown()) });

export const original = z.object({
  hash,
  text: text.optional(),
  mediaType: text.optional(),
  kind: z.enum(ORIGINAL_KINDS),
  tool: text.optional(),
  target: text.optional(),
  message: count,
  at: time,
});

export const cut = z.object({
  id: hash,
  extends: hash.optional(),
  compaction: z.object({ summary: text, tailStart: count, survivors: z.array(count) }).optional(),
  edits: z.array(
    z.object({
      message: count,
      slot: count,
      hash,
      payloadClass: z.enum(PAYLOAD_CLASSES),
      text,
      clipped: z.boolean().optional(),
    }),
  ),
});

export const record = z.object({
  node: hash,
  contested: z.boolean(),
  record: z.object({
    cut: hash.optional(),
    at: time,
    rent: z.number(),
    calibration: z.number().positive(),
    window: z.number().optional(),
    model: text,
    preamble: hash,
    settings: hash,
    stuck: z.boolean(),
    bound: z.boolean(),
    offer: z.object({ prefix: text.optional(), off: z.boolean().optional() }).optional(),
    staleThinking: ranges,
    signature: hash.optional(),
    unsent: yes,
  }),
});

export const rounds = z.object({
  parent: text,
  key: text,
  lastId: text.optional(),
  items: z.array(z.unknown()),
  answers: z.array(
    z.object({ id: text, text, media: z.object({ mediaType: text, data: text }).optional(), isError: z.boolean() }),
  ),
});

const removal = z.object({
  layer: z.enum(["conversation", ...PAYLOAD_CLASSES]),
  tool: text.optional(),
  evicted: z.number(),
  summarised: z.number(),
});

export const view = z.object({
  id: hash,
  at: time,
  format: z.enum(SHAPE_NAMES),
  frame: hash,
  lastNode: hash,
  lastReplyNode: hash.optional(),
  cut: hash.optional(),
  removedThinking: ranges,
  entry: z.object({
    model: text,
    whole: layers,
    sent: layers,
    threshold: z.number(),
    added: z.number(),
    warm: yes,
    afterCut: yes,
    cacheWrite: z.number().optional(),
    recallTokens: z.number().optional(),
    recalls: count.optional(),
    recallRound: yes,
    delay: z.object({ tokens: z.number(), turns: z.number() }).optional(),
    cut: z
      .object({
        kind: z.enum(["evict", "compact"]),
        reason: z.enum(CUT_REASONS),
        tokensUncut: z.number(),
        removed: z.array(removal),
      })
      .optional(),
  }),
});

export const bill = z.object({
  view: hash.optional(),
  at: time,
  model: text,
  promptTokens: count,
  cacheReadTokens: count,
  cacheWriteTokens: count,
  outputTokens: count,
});
