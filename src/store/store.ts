import type { Cut } from "../core/policy/cut.ts";
import type { Controls } from "../core/policy/mode.ts";
import type { Ancestor, Observed, RequestRecord } from "../core/policy/record.ts";
import type {
  Bill,
  HiddenRounds,
  Ledger,
  SentView,
  SessionDump,
  SessionState,
  Standing,
  StoredNode,
  StoredOriginal,
  Trail,
  TrailEnd,
} from "./rows.ts";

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
export interface KnownSession extends Pick<SessionState, "id" | "label" | "user" | "head" | "controls"> {
  /** That of its last caller. */
  credential?: string;
  trail?: TrailEnd;
  /** The text that its trail names as its own is still held by no other session. */
  hasOwnText?: boolean;
  /** The store no longer has it, and this is what the process remembers. */
  isLost?: boolean;
}

/** The user's sessions that hold each text, by its hash, with the node at which each ends. A common text is given with none. */
export type Holders = Map<string, { id: string; kin?: string; end?: string; isLabelled: boolean }[]>;

export interface SessionQuery {
  user?: string;
  label?: string;
  credential: string;
  /** The texts whose holders are wanted. */
  hashes: string[];
  /** Without a label: the request's system prompt, and the places on its path at which a session may have ended. */
  at: { system: string; tips: string[] };
}

export type HeldOriginal = Pick<StoredOriginal, "hash" | "kind" | "standing">;

/** A request of a session. */
interface FoundTurn {
  /** Unset for the latest request, where no key matched. */
  key?: string;
  /** The node under which its newest reply is stored. */
  replyNode: string;
  /** The fewest prompt tokens that missed the cache in one of the session's last calls. */
  uncachedTokens?: number;
}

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

export interface PingClaim {
  sessionId: string;
  view: string;
  at: number;
  /** A ping after this time makes another needless. */
  notSince: number;
}

/** One tenant's data. A method that cannot reach the data rejects with a `store_unavailable` error. */
export interface Store {
  findStoredState(query: StoredStateQuery): Promise<StoredState>;
  /** The user's sessions under a label, or else the unlabelled ones that ended on a path. */
  findSessions(query: SessionQuery): Promise<{ sessions: KnownSession[]; holders: Holders }>;
  readTrails(sessionIds: string[]): Promise<(KnownSession & { trail: Trail })[]>;
  /** The user's sessions with this label, and then anyone's session with this id. */
  findNamed(options: { user?: string; name: string }): Promise<KnownSession[]>;
  /** These sessions, those that started them, and the sub-agents of all those. */
  readFamily(sessionIds: string[]): Promise<KnownSession[]>;
  /** The unlabelled sessions of formats 1 and 2 that hold this node, and their hidden rounds under these parents. */
  findOlderSessions(node: string): Promise<KnownSession[]>;
  findOlderRounds(parents: string[]): Promise<HiddenRounds[]>;
  readRounds(sessionId: string): Promise<HiddenRounds[]>;
  /** Deletes the rounds, and marks these originals as foreign. */
  withdrawRounds(sessionId: string, rounds: HiddenRounds[], hashes: string[]): Promise<void>;
  /** All of a session's originals, or those with these hashes. */
  listHeld(sessionId: string, hashes?: string[]): Promise<HeldOriginal[]>;
  /** The session's latest request whose newest turn had the first of these keys to match, or else its latest. */
  findTurn(options: { keys: string[]; sessionId: string }): Promise<FoundTurn | undefined>;
  /** Those of these originals' hashes that the session does not hold. */
  findUnheld(sessionId: string, hashes: string[]): Promise<string[]>;
  /** When each node was first seen, for as many of them as are stored. */
  readFirstSeen(nodes: string[]): Promise<Map<string, number>>;
  /** False where what it assumes no longer holds, as after a parallel request or a `forget`. Nothing is written then. */
  commit(commit: Commit): Promise<boolean>;
  /** Indexes, in short steps, the session's originals that were committed with `indexLater`. */
  indexWaiting(sessionId: string): Promise<void>;
  /** Adds originals to a session, if it exists, without any message that holds them. */
  keepOriginals(sessionId: string, originals: StoredOriginal[]): Promise<void>;
  learnPoint(point: CompactionPoint): Promise<void>;
  points(): Promise<CompactionPoint[]>;
  forgetPoints(): Promise<void>;
  saveRounds(rounds: HiddenRounds[], sessionId: string): Promise<void>;
  /** Without a `calibration` it only records the bill. */
  observe(options: { sessionId: string; bill: Bill; calibration?: number; observed?: Observed }): Promise<void>;
  /** Notes that a view is about to be pinged. False where the session has gone on, or another replica has just pinged it. */
  claimPing(claim: PingClaim): Promise<boolean>;

  /**
   * The newest matches of each probe. Without `sessionIds` it reaches every session, and bounds its work, so that a
   * large store is no slower than a small one.
   */
  match(options: { sessionIds?: string[]; probes: Probe[] }): Promise<Matches>;
  readOriginals(holdings: number[]): Promise<(FoundOriginal | undefined)[]>;
  /** As the first of these sessions holds it, or of any where they are unset. One that still has it in use comes first. */
  findOriginal(hashPrefix: string, sessionIds: string[] | undefined): Promise<FoundOriginal | undefined>;

  /** The latest first: all of them, or one end user's. */
  sessions(of?: { user: string }): Promise<Session[]>;
  /** The ids of those of these sessions that exist, and of their sub-agents at any depth. */
  withSubAgents(sessionIds: string[]): Promise<string[]>;
  /** The ids of the sessions that were seen under a run. */
  sessionsOfRun(run: string): Promise<string[]>;
  /** Without a session, the bills that belong to none that is listed. */
  ledger(sessionId: string | undefined): Promise<Ledger>;
  /** The ledger of each of these sessions, by its id, in one round trip. */
  ledgers(sessionIds: string[]): Promise<Map<string, Ledger>>;
  /** The client's own objects, for each node from the first to this one. */
  branch(node: string): Promise<unknown[][]>;
  /** A session's nodes on all its branches, each after its parent. */
  outline(of: OutlineQuery): Promise<Outline | undefined>;
  /** The client's own objects for each of these nodes. */
  unpack(nodes: StoredNode[]): Promise<unknown[][]>;
  readCut(id: string): Promise<Cut | undefined>;
  /** Has the session's next main request compact it. */
  flagCompress(options: { sessionId: string; focus?: string }): Promise<void>;
  /** False where the session's controls are no longer `from`. */
  setControls(sessionId: string, change: { from: Controls | undefined; to: Controls }): Promise<boolean>;

  dump(sessionId: string): Promise<SessionDump | undefined>;
  /** Adds what the store lacks, so a second time changes nothing. */
  restore(dump: SessionDump): Promise<void>;
  /** Deletes the sessions' text, but for what another session holds, and gives the space back. */
  forget(sessionIds: string[], also?: { user?: string }): Promise<void>;
  /** The other sessions that hold texts of these, those with the most first. System prompts do not count. */
  findSharers(sessionIds: string[]): Promise<{ sessionId: string; user?: string; texts: number }[]>;
  /** Closes the database, for every tenant. */
  close(): Promise<void>;
}
