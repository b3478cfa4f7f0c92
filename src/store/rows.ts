import * as z from "zod";
import { count, flag, hash, text, time } from "../base/field-schemas.ts";
import {
  assignmentSchema,
  controlsSchema,
  editsSchema,
  rangeSchema,
  requestRecordSchema,
  viewFiguresSchema,
} from "../core/policy/stored-schemas.ts";
import { MESSAGE_FORMATS } from "../formats/index.ts";
import { answerSchema, usageSchema } from "../formats/stored-schemas.ts";

// What a store holds. An import is checked against these schemas.
// Old stores and exports must still pass, so a schema may only gain optional fields.

/** An original, with where a session first met it. */
export const originalSchema = z.object({
  hash,
  text,
  /** Set where `text` is base64. */
  mediaType: text.optional(),
  kind: z.enum(["system", "user", "assistant", "call", "result", "media", "other"]),
  tool: text.optional(),
  /** Set where the tool is the client's own, though it is named like one of leantail's. */
  clientsTool: z.literal(true).optional(),
  /** The command, path or query of its call. */
  target: text.optional(),
  /** The number of its message; 0 for the system prompt. */
  message: count,
  at: time,
  /**
   * Unset while the session's last request holds it.
   * - `earlier`: a window, a compaction or a new start has left it behind.
   * - `undone`: a rewind or an edit has taken it back.
   * - `foreign`: an older format copied it from another chat.
   */
  standing: z.enum(["earlier", "undone", "foreign"]).optional(),
});
export type StoredOriginal = z.infer<typeof originalSchema>;
export type OriginalKind = StoredOriginal["kind"];
export type Standing = NonNullable<StoredOriginal["standing"]>;

/** A message, or an envelope: a request less its messages. */
export const nodeSchema = z.object({
  hash,
  parent: hash.optional(),
  at: time,
  /** The client's objects, with their long texts replaced by their hashes. */
  body: text,
});
export type StoredNode = z.infer<typeof nodeSchema>;

/** A session as its latest request left it. */
export const sessionSchema = z.object({
  id: text.min(1),
  title: text,
  format: z.enum(MESSAGE_FORMATS),
  model: text,
  messages: count,
  /** Its last node, and the node of its envelope, which is stored under the name `frame`. */
  head: hash,
  frame: hash,
  createdAt: time,
  updatedAt: time,
  /** The command that starts its agent, and the folder that it works in. */
  agent: text.optional(),
  folder: text.optional(),
  /** Set on a small window: the most that a search's answer or a recalled page may take, in estimated tokens. */
  answerTokens: count.optional(),
  controls: controlsSchema.optional(),
  compared: assignmentSchema.optional(),
  /** What its caller calls it, the end user whose it is, and the id of the session that started it as a sub-agent. */
  label: text.optional(),
  user: text.optional(),
  parent: text.optional(),
});
export type SessionState = z.infer<typeof sessionSchema>;

/** A session's last request as its client sent it, by which the next one is known. */
export const trailSchema = z.object({
  /** The session's first id, and that of the session from which it and its kin have branched. */
  line: text,
  kin: text,
  /** The request's last message, and how many it had. */
  tip: text,
  node: text,
  length: count,
  /** A hash of the system prompt less its clocks, and the hashes of its parts. */
  system: hash,
  prompts: z.array(hash),
  /** The replies that came as answers to the session's own requests. */
  live: z.array(text),
  /** A text that no other session was known to hold. */
  own: hash.optional(),
  /** A hash of the speaker who began the session, where its client shows speakers. */
  owner: hash.optional(),
  /** The session holds more than that request did. */
  holdsMore: flag,
  /** Its model has had a hidden round, whose results may quote any text that it held then. */
  searched: flag,
  /** That request came twice, perhaps from two people. */
  shared: flag,
  /** It was a `compress`, which the same request may follow. */
  unsent: flag,
  /** For how many calls in a row the client had changed an old message when the session began. */
  drifts: count.optional(),
  /** Where the sessions ended that it went on from, without proof enough to join them. */
  after: z.array(text).optional(),
  /** Where messages last went from between others, and the originals that did. A second gap there shows a window. */
  gap: z.object({ at: count, hashes: z.array(text) }).optional(),
  sketches: text,
});
export type Trail = z.infer<typeof trailSchema>;
/** The part of a trail that is small enough to read on every call. */
export type TrailEnd = Omit<Trail, "sketches">;

/** A cut holds only what it adds to the cut that it extends, so each text is stored once. */
export const cutSchema = z.object({ id: hash, extends: hash.optional(), ...editsSchema.shape });
export type StoredCut = z.infer<typeof cutSchema>;

export const recordSchema = z.object({ node: hash, contested: z.boolean(), record: requestRecordSchema });
export type StoredRecord = z.infer<typeof recordSchema>;

/** The rounds behind one reply, as the model gave them. */
export const roundsSchema = z.object({
  /** What leads to them: the node that the reply answers in the client's history, or an id that the provider holds it by. */
  parent: text,
  /** Tells the reply from others with that parent. */
  key: text,
  /** Where the provider holds the reply: the id of its last round. */
  lastId: text.optional(),
  /** Each round, and the results of all but the last. */
  items: z.array(z.unknown()),
  /** The results for the last round's recall calls, which go beside the client's own. */
  answers: z.array(answerSchema),
});
export type HiddenRounds = z.infer<typeof roundsSchema>;

export const idOfRounds = ({ parent, key }: HiddenRounds): string => `${parent} ${key}`;

/** A view that was sent: all that it takes to write it again, and its figures. */
export const viewSchema = z.object({
  id: hash,
  at: time,
  format: z.enum(MESSAGE_FORMATS),
  frame: hash,
  lastNode: hash,
  lastReplyNode: hash.optional(),
  /** Names its newest turn, whatever the client does to older ones. */
  turnKey: hash.optional(),
  cut: hash.optional(),
  removedThinking: z.array(rangeSchema),
  entry: viewFiguresSchema,
  /** Set where the view was only played from a log. It has what a replay can measure, and a live call must estimate. */
  played: z
    .object({
      /** The same call with the whole history, and as the agent sent it, where the log shows that. */
      untouched: usageSchema,
      recorded: usageSchema.optional(),
      /** The call in which the agent compacted just before. No log has its usage, so it is an estimate. */
      compaction: usageSchema.optional(),
      /** The output that the log reports. It is the same with leantail and without, and is in neither bill. */
      outputTokens: count.optional(),
      /** The further round that the call is charged if its view lacked a fact. */
      recall: usageSchema.optional(),
      factsNeeded: count,
      factsInView: count,
    })
    .optional(),
});
export type SentView = z.infer<typeof viewSchema>;

/** What the provider reported for one reply. */
export const billSchema = z.object({
  /** Unset for a side request, such as a title. */
  view: hash.optional(),
  /** It only kept the cache warm. */
  ping: z.boolean().optional(),
  at: time,
  model: text,
  ...usageSchema.shape,
});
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
