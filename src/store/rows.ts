import type { Usage } from "../formats/codec.ts";
import type { Shape } from "../formats/index.ts";
import type { Answer } from "../formats/rounds.ts";
import type { Edits } from "../policy/cut.ts";
import type { Entry } from "../policy/entry.ts";
import type { Range, RequestRecord } from "../policy/record.ts";

// What a store holds. These shapes are stored and exported, so they may only gain optional fields.

export const ORIGINAL_KINDS = ["system", "user", "assistant", "call", "result", "media", "other"] as const;
export type OriginalKind = (typeof ORIGINAL_KINDS)[number];

/** An original, with where a session first met it. */
export interface StoredOriginal {
  hash: string;
  text: string;
  /** Set where `text` is base64. */
  mediaType?: string;
  kind: OriginalKind;
  tool?: string;
  /** The command, path or query of its call. */
  target?: string;
  /** The number of its message; 0 for the system prompt. */
  message: number;
  at: number;
}

/** A message, or a frame: a request less its messages. */
export interface StoredNode {
  hash: string;
  parent?: string;
  at: number;
  /** The client's objects, with their long texts replaced by their hashes. */
  body: string;
}

/** A session as its latest request left it. */
export interface SessionState {
  id: string;
  title: string;
  format: Shape;
  model: string;
  messages: number;
  /** Its last node, and the node of its frame. */
  head: string;
  frame: string;
  createdAt: number;
  updatedAt: number;
}

/** A cut holds only what it adds to the cut that it extends, so each text is stored once. */
export interface StoredCut extends Edits {
  id: string;
  extends?: string;
}

export interface StoredRecord {
  node: string;
  record: RequestRecord;
  contested: boolean;
}

/** The rounds behind one reply, as the model gave them. */
export interface HiddenRounds {
  /** What leads to them: the node that the reply answers in the client's history, or an id that the provider holds it by. */
  parent: string;
  /** Tells the reply from others with that parent. */
  key: string;
  /** Where the provider holds the reply: the id of its last round. */
  lastId?: string;
  /** Each round, and the results of all but the last. */
  items: unknown[];
  /** The results for the last round's recall calls, which go beside the client's own. */
  answers: Answer[];
}

export const idOfRounds = ({ parent, key }: HiddenRounds): string => `${parent} ${key}`;

/** A view that was sent: all that it takes to write it again, and its figures. */
export interface SentView {
  id: string;
  at: number;
  format: Shape;
  frame: string;
  lastNode: string;
  lastReplyNode?: string;
  cut?: string;
  removedThinking: Range[];
  entry: Entry;
}

/** What the provider reported for one reply. */
export interface Bill extends Usage {
  /** Unset for a side request, such as a title. */
  view?: string;
  at: number;
  model: string;
}

export interface Ledger {
  /** Oldest first. */
  views: SentView[];
  bills: Bill[];
}

/** All that a store holds of one session. */
export interface SessionDump extends Ledger {
  session: SessionState;
  /** Each after its parent. */
  nodes: StoredNode[];
  originals: StoredOriginal[];
  cuts: StoredCut[];
  records: StoredRecord[];
  rounds: HiddenRounds[];
  /** The hashes of the runs that it was seen under. */
  runs: string[];
}
