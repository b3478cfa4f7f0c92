import type { Cut } from "../core/policy/cut.ts";
import type { Controls } from "../core/policy/mode.ts";
import type { Ancestor, RequestRecord } from "../core/policy/record.ts";
import type {
  HiddenRounds,
  SentView,
  SessionState,
  Standing,
  StoredNode,
  StoredOriginal,
  Trail,
  TrailEnd,
} from "./rows.ts";

export type { Store } from "./sql/sql-store.ts";

export interface FoundOriginal extends StoredOriginal {
  sessionId: string;
}

export interface Session extends SessionState {
  /** It rises whenever the session gains a view or a bill. */
  revision: number;
  /** Its next main request will compact it. */
  compressPending: boolean;
}

/** A passage matches if it is indexed under all the terms, and its original holds the literal in any case of ASCII letters. */
export interface Probe {
  terms: string[];
  literal?: string;
  /** Of passages with one shape, only the newest is wanted. */
  oneOfEachShape?: boolean;
  among: "passages" | "echoes";
}

/** A place that matches. Without `start` it is a whole original. */
export interface Posting {
  /** The id by which a session holds the original. Later originals of a session have greater ones. */
  holding: number;
  /** 1 where a person or the assistant said it. */
  said: number;
  /** What its session notes of the original. */
  kind: StoredOriginal["kind"];
  message: number;
  at: number;
  standing?: Standing | null;
  start?: number;
  length?: number;
  /** The same for passages that differ only in their numbers. */
  shape?: number;
}

export interface Match {
  postings: Posting[];
  /** There may be older ones too. */
  truncated: boolean;
}

export interface Matches {
  matches: Match[];
  /** About how many passages were searched, and how many of those were said. */
  passages: number;
  said: number;
}

export interface Outline {
  session: SessionState;
  /** `items` is how many of the client's objects the node and its ancestors hold. */
  nodes: (StoredNode & { items: number })[];
}

/**
 * The session with an id, or the first of some that holds a node. With `within`, only the nodes are wanted that start
 * within so many items of that node or of `item`, and their parents.
 */
export type OutlineQuery = { within?: number } & (
  | { sessionId: string; item?: number }
  | { nodePrefix: string; sessionIds: string[] | undefined }
);

/** The size at which an agent was seen to compact by itself on a model. `expected` is the size that was assumed until then. */
export interface CompactionPoint {
  agent: string;
  model: string;
  expected?: number;
  tokens: number;
}

/** A session, as far as it bears on who may use it. */
export interface KnownSession
  extends Pick<
    SessionState,
    "id" | "label" | "user" | "head" | "controls" | "compared" | "agent" | "folder" | "answerTokens"
  > {
  /** That of its last caller. */
  credential?: string;
  isSubAgent?: boolean;
  trail?: TrailEnd;
  /** The text that its trail names as its own is still held by no other session. */
  hasOwnText?: boolean;
  /** The store no longer has it, and this is what the process remembers. */
  isLost?: boolean;
}

/** The user's sessions that hold each text, by its hash, with the node at which each ends. A common text is given with none. */
export type Holders = Map<string, { id: string; kin?: string; end?: string; isLabelled: boolean }[]>;

export type HeldOriginal = Pick<StoredOriginal, "hash" | "kind" | "standing" | "at">;

/** Whose hidden rounds may be read. A provider's own id for a reply is secret enough to open the rounds of `any` session. */
export type RoundsOf = string[] | "any";

export interface StoredStateQuery {
  sessionId: string;
  user?: string;
  nodes: string[];
  /** The parents whose hidden rounds are wanted. */
  parents?: string[];
  roundsOf?: RoundsOf;
  /** A cut that the caller has, and that need not be read again. */
  known?: Cut;
  /** The compaction point that is wanted. */
  point?: Omit<CompactionPoint, "tokens">;
}

export interface StoredState {
  session?: KnownSession;
  ancestor?: Ancestor;
  /** How many of the request's nodes, from the first, the session holds already. */
  held: number;
  sessionHead?: string;
  sessionFrame?: string;
  /** It changes whenever the session gains a view or a bill. */
  ledgerVersion?: string;
  /** Set where someone outside has asked for the session to be compacted. */
  compress?: { focus?: string };
  controls?: Controls;
  rounds: HiddenRounds[];
  learntPoint?: number;
  /** What must be written for this session: it came from memory, or only another session holds it. */
  unstored?: { cut?: Cut; rounds: HiddenRounds[] };
}

/** What a request changes about its session, beside adding to its text. */
export interface SessionStep {
  trail?: Trail;
  /** The trail has only the sketches from this message on, as the store has the rest. */
  sketchedFrom?: number;
  /** The id that the session had until now. */
  formerId?: string;
  /** The node at which the session's trail is taken to end. Null where the session is taken not to exist. */
  follows?: string | null;
  /** The controls that a new session starts with. */
  controls?: Controls;
  /** The originals that have left the conversation, and those that are in it again, by the starts of their hashes. */
  left?: { hash: string; standing: Standing }[];
  regained?: string[];
  /** Another caller may have taken it over, so it leaves its runs, its parent and its sub-agents. */
  detaches?: boolean;
}

/** Everything that one request writes. It is written whole or not at all. */
export interface Commit {
  session: SessionState;
  step: SessionStep;
  caller: { credential: string; parent?: string; run?: string };
  /** Any label opens to this caller. */
  isOwner: boolean;
  /** The request has answered the session's `compress` flag. */
  compressed: boolean;
  nodes: StoredNode[];
  originals: StoredOriginal[];
  /** The originals are stored now, and indexed by `indexWaiting` or else by the next search. Much text always is. */
  indexLater?: boolean;
  /** Only the session and its text are written, as a reminder is yet to be searched for. A second commit brings the rest. */
  textOnly?: boolean;
  rounds: HiddenRounds[];
  /** `extends` is the cut whose edits it begins with, so that those are not stored again. */
  cut?: Cut & { extends?: Cut };
  /** It is kept at the view's last node and last reply: a client may add to its last message, but not to the one before. */
  record: RequestRecord;
  /** The node whose record it inherited. */
  ancestorNode?: string;
  /** Set for a hidden round: the nodes of the request before it. A reply that follows those without it had another prefix. */
  nodesBeforeRound: string[];
  /** What the decision took to be stored: the record at its last node, the last node that the session held, and a cut. */
  assumes: { record?: RequestRecord; node?: string; cut?: string };
  view: SentView;
}
