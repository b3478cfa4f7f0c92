import * as z from "zod";
import { count, flag, hash, text, time } from "../../base/field-schemas.ts";
import { PAYLOAD_CLASSES } from "../transcript/payload-class.ts";
import { CUT_REASONS } from "./timing.ts";
import { LAYERS } from "./view-figures.ts";

// What the policy hands to the store. The types are inferred from these schemas, which may only gain optional fields.

/** Where a stretch of a cut's text starts and how long it is, then where the characters that it shows start and end. */
const stretch = [count, count, count, count] as const;

export const editSchema = z.object({
  /** The message's index in the transcript, and the original's among those of the message. Thinking counts in neither. */
  message: count,
  slot: count,
  /** The edit applies only while this is still the original in that place. */
  hash,
  payloadClass: z.enum(PAYLOAD_CLASSES),
  /** For an argument, the notice that its call's result carries. */
  text,
  /** The stretches of `text` that show the original. */
  quotes: z.array(z.tuple(stretch)).optional(),
  /** The text keeps part of the original, which a later cut may evict. */
  clipped: z.boolean().optional(),
  /** For a result, a hash of its call. The edit then also applies to what the client has shortened that result to. */
  call: hash.optional(),
});

export const compactionSchema = z.object({
  summary: text,
  /**
   * Where each piece of `summary` that later cuts may repeat ends, in rising order. Each is sent as a block of its own,
   * and so is the rest, so none of them may be blank.
   */
  front: z.array(count).optional(),
  /** For each of those: the length of its rows, the first message that they do not tell, and a hash of what they state. */
  told: z.array(z.object({ length: count, end: count, basis: text })).optional(),
  /** The index of the tail's first message. */
  tailStart: count,
  /** The indices of earlier messages that stay: system messages, and turns that hold tool state or an open call. */
  survivors: z.array(count),
  /** How many messages the view kept at the time. Set where some cited documents, whose numbers the summary has changed. */
  withoutCitations: count.optional(),
  /** What each message before the tail says, as hashes, by which a later request can tell that the client has changed one. */
  words: z.array(text).optional(),
  /** The attachments of summarised messages that follow the summary, each after its caption. */
  attachments: z.array(z.object({ message: count, slot: count, hash, caption: text })).optional(),
  /** The stretches of `summary` that show an original, each followed by that one's message and slot. */
  quotes: z.array(z.tuple([...stretch, count, count])).optional(),
});

export const reminderSchema = z.object({
  /** The index of the message that it follows. It stands only while that message has the text with this hash. */
  message: count,
  hash,
  text,
  /** The characters that it shows of each original. The line that tells of an agent's own reset has none. */
  sources: z.array(z.object({ hash, start: count, end: count })),
});

export const editsSchema = z.object({
  compaction: compactionSchema.optional(),
  /** In the order made. A later edit of an original replaces an earlier one. */
  edits: z.array(editSchema),
  /** The hand-over, and the pinned text that the view would otherwise lack. They follow the summary. */
  pinned: text.optional(),
  /** In the order sent. */
  reminders: z.array(reminderSchema).optional(),
});

/** Where in the conversation a control was asked for. It follows a branch that has this many of the messages. */
const askedSchema = z.object({
  messages: count,
  /** The hash of the words in the last of those messages that asked for it. Unset where the app did. */
  inChat: hash.optional(),
  /** Where the session's last stored request then ended. */
  after: text.optional(),
});

export const pinSchema = z.object({
  /** A file's path, a handle, or the note itself. */
  what: text,
  kind: z.enum(["file", "handle", "note"]),
  text,
  /** The originals that hold this text. While a view has them all, it needs no copy. */
  hashes: z.array(hash),
  /** The agent has not read or written this file whole. */
  isPart: z.literal(true).optional(),
  asked: askedSchema.optional(),
});

export const handoverSchema = z.object({
  /** When it was written. */
  at: time,
  /** The session that was handed over, then those that had been handed to it. */
  from: z.array(
    z.object({
      id: text,
      /** The history that was told: its format, the node of its envelope, and its last node. */
      format: text,
      frame: hash,
      head: hash,
      agent: text.optional(),
      folder: text.optional(),
      endedAt: time,
      /** What the session has gained from this time on was not handed over. */
      until: time,
    }),
  ),
  /** Its text at several lengths, the fullest first. */
  texts: z.array(text).min(1),
});

export const controlsSchema = z.object({
  /** Unset where the settings decide. */
  mode: z.enum(["cut", "off"]).optional(),
  modeAsked: askedSchema.optional(),
  pins: z.array(pinSchema),
  handover: handoverSchema.optional(),
});

export const assignmentSchema = z.object({
  group: z.enum(["watch", "cut"]),
  /** The chance that it had of being watched. */
  share: z.number().positive().max(1),
  /** The same for the session that drew the lot, its sub-agents and its forks. */
  unit: hash,
});

export const rangeSchema = z.tuple([count, count]);

export const addedToolsSchema = z.object({
  /** What stands before their names. Unset where it added none. */
  prefix: text.optional(),
  /** They have the short definitions, as the window was small when they were added. */
  brief: z.boolean().optional(),
  /** The search can ask for the project's other sessions, as the settings allowed that when it was added. */
  project: z.boolean().optional(),
  /** The setting was off when the conversation began. */
  off: z.boolean().optional(),
});

export const sizeLimitsSchema = z.object({
  /** The most bytes of a request, and the most images in it. */
  bytes: z.number().optional(),
  images: z.number().optional(),
  /** The most base64 of one image, and the most pixels on a side. */
  imageBytes: z.number().optional(),
  imageSide: z.number().optional(),
});

const countedSchema = z.object({ estimated: z.number(), reported: z.number() });

export const requestRecordSchema = z.object({
  /** The id of the cut that it was sent with. */
  cut: hash.optional(),
  at: time,
  /** What dead tokens have cost since the last cut, in uncached input tokens. */
  rent: z.number(),
  /** Reported tokens for each estimated one. */
  calibration: z.number().positive(),
  /** Set where the provider has refused a prompt as too long, or dropped its start: the window that the model really has. */
  window: z.number().optional(),
  /** The window that the settings, the server or the table gave at that time. */
  statedWindow: z.number().optional(),
  /** That refusal counted the whole output limit against the window. */
  reservesOutput: flag,
  observed: z
    .object({
      /** The last count of a prompt that could be trusted, beside leantail's estimate of that prompt. */
      count: countedSchema.optional(),
      /** The last few counts, trusted or not, and the window at which they have stalled. */
      recent: z.array(countedSchema).optional(),
      window: z.number().optional(),
      /** Whether any reply has shown a cache. Unset until a prompt was large enough to tell. */
      cached: z.boolean().optional(),
    })
    .optional(),
  habits: z
    .object({
      /** The session's calls, and those that would have found the one before in a cache up to each depth. Older ones count for less. */
      calls: z.number(),
      hits: z.object({ fixed: z.number(), reply: z.number(), end: z.number() }),
      /** What the longer lifetime would have saved so far, in uncached input tokens. */
      longGain: z.object({ fixed: z.number(), front: z.number() }).optional(),
      /** leantail may mark this request, and the depth to which that pays. */
      allowed: flag,
      depth: z.enum(["fixed", "reply", "end"]).optional(),
      /** It has paid at some time in this session. */
      hasMarked: flag,
      /** The route has refused leantail's marks. */
      refused: flag,
    })
    .optional(),
  /** When a ping last renewed the cache of its view. */
  pingedAt: time.optional(),
  /** The limits on size that refusals have shown. */
  sizeLimits: sizeLimitsSchema.optional(),
  /** When the window, and the limits on size, are given up. Set where they were only guessed. */
  lapses: z.object({ window: time.optional(), size: time.optional() }).optional(),
  model: text,
  /** Hashes of the system prompt with the tools, and of the settings that shape a view. */
  preamble: hash,
  settings: hash,
  /** Those of the settings that differ from the defaults, by section. */
  customSettings: z.record(text, z.record(text, z.unknown())).optional(),
  /** The last cut could not get under the threshold or the budget for media. */
  stuck: z.boolean(),
  /** A model that binds thinking has seen this history, so stale thinking stays out for good. */
  bound: z.boolean(),
  /** The provider has refused this history without its thinking, whatever the model's name suggests. */
  needsThinking: flag,
  /** The recall tools that the proxy added to the request. */
  offer: addedToolsSchema.optional(),
  /** Where the thinking is that was not produced under the current cut. */
  staleThinking: z.array(rangeSchema),
  /** A hash of the newest reply's thinking, which its node does not cover. */
  signature: hash.optional(),
  /** Its cut answered a `compress`, whose view the provider may never see. */
  unsent: flag,
  /** The newest reply as the client sent it, by which the next request can tell that the history was rewritten. */
  sent: z.object({ index: count, node: hash }).optional(),
  /** How far the client has moved the messages since the cut was made. It is negative under a sliding window. */
  shift: z.int().optional(),
  /** It rises with each request that had lost old messages, and falls with each that had not. */
  slides: count.optional(),
  /** The first message's node, and a like count of its changes. */
  opening: z.object({ node: text, changes: count.optional() }).optional(),
  /** It rises with each request that rewrote the history, and falls with each that did not. */
  rewrites: count.optional(),
  /** The highest output limit that the client has asked for. */
  mostOutput: z.number().optional(),
  /** The user has been told that cuts do not pay in this session. */
  toldAside: flag,
  /** Hashes of the words that the cut's summary stands for: those of the first message, and the rest. */
  summarised: z.object({ opening: hash, rest: hash }).optional(),
  /** The line of the session that wrote it. Formats 1 and 2 have none. */
  line: text.optional(),
  /** Set where its cut holds nothing but what stands on the path to this node, so that any request with that path may have it. */
  madeAt: hash.optional(),
  /** Format 2 set this where it had joined the request to a session by likeness. */
  session: text.optional(),
  /** A hash of the session's controls, as its cut obeys them. */
  controls: hash.optional(),
  /** The request went out as it came, so its cut is only imagined. */
  watched: flag,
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
  /** Set where the user runs the model's server. */
  selfHosted: z.object({ window: z.number() }).optional(),
  /** The size at which the client would compact by itself, where that is known. */
  compactsAt: z.number().optional(),
  /** The client rewrites its history, and no cut would pay, so it went out as it came. */
  aside: flag,
  /** The whole request went out. `sent` and `cut` say what leantail would have done. */
  watched: flag,
  /** How many turns the two hold. */
  turns: z.object({ whole: count, sent: count }).optional(),
  /** What is new since the request before. */
  added: z.number(),
  /** The cache of the request before was still alive, so the whole history would have hit it. */
  warm: flag,
  /** Set where it was alive, but the client has shortened an old result: how much of the whole history stands before that. */
  intact: z.number().optional(),
  /** That cache had outlived its lifetime only by pings. */
  keptWarm: flag,
  /** A cut has been made since the last view that the provider saw. */
  afterCut: flag,
  /** Set where the request asks for a cache with a price of its own. */
  cacheWrite: z.number().optional(),
  /** Set where leantail's marks make the cache. Without them the client would have none, or one of its fixed part alone. */
  directCache: z.enum(["none", "fixed"]).optional(),
  /** How much of the view leantail gave the longer lifetime, and whether the usual one had run out by this call. */
  longTokens: z.number().optional(),
  outlived: flag,
  /** What is in the request only for recall: the tools, their calls and their results. */
  recallTokens: z.number().optional(),
  /** The tokens of the reminder that is new in it. */
  reminded: z.number().optional(),
  /** The recall calls that are new in it. In a recall round, its newest turn has no other. */
  recalls: count.optional(),
  recallRound: flag,
  /** In a session that drew a lot, what has happened since the request before. */
  work: z
    .object({ requests: count, errors: count, rereads: count, interruptions: count, compactions: count })
    .optional(),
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
