import type { Usage } from "../formats/codec.ts";
import type { Answer } from "../formats/rounds/rounds.ts";
import type { Cut } from "../policy/cut.ts";
import type { Ancestor, RequestRecord } from "../policy/record.ts";
import type { ViewStats } from "../policy/stats.ts";

export type OriginalKind = "system" | "user" | "assistant" | "call" | "result" | "media" | "other";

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

export interface NewOriginal extends StoredOriginal {
  /** Asked for only where the session does not hold the original yet. */
  terms(): string[];
}

export interface FoundOriginal extends StoredOriginal {
  sessionId: string;
}

export interface NewNode {
  hash: string;
  parent?: string;
  at: number;
  /** The client's message, with its long texts replaced by their hashes. */
  body: string;
}

export interface Session {
  id: string;
  title: string;
  format: string;
  model: string;
  messages: number;
  createdAt: number;
  updatedAt: number;
}

/** An original matches if it is indexed under all the terms, and holds the literal text in any case of letters. */
export interface Probe {
  terms: string[];
  literal?: string;
}

export interface Match {
  ids: number[];
  /** There may be older ones too. */
  truncated: boolean;
}

/** The rounds behind one reply, as the model gave them. This shape is stored. */
export interface HiddenRounds {
  /** The node that the reply answers, in the history as the client has it. Or, where the provider holds the reply, a round's id. */
  parent: string;
  /** Tells the reply from others with that parent. Or the last round's id. */
  key: string;
  /** Each round, and the results of all but the last. */
  items: unknown[];
  /** The results for the last round's recall calls, which go beside the client's own. */
  answers: Answer[];
}

export interface SentView {
  at: number;
  model: string;
  stats: ViewStats;
  /** How many replies to it reported their usage. */
  replies: number;
}

export interface Past {
  ancestor?: Ancestor;
  /** How many of the request's nodes, from the first, the session holds already. */
  held: number;
  sessionHead?: string;
  /** Set where someone outside has asked for the session to be compacted. */
  compress?: { focus?: string };
}

/** Everything that one request writes. It is written whole or not at all. */
export interface Commit {
  session: Omit<Session, "createdAt" | "updatedAt"> & { formerId?: string };
  /** The run that the request came under. */
  run?: string;
  /** The request has answered the session's `compress` flag. */
  compressed: boolean;
  nodes: NewNode[];
  originals: NewOriginal[];
  /** `extends` is the cut whose edits it begins with, so that those are not stored again. */
  cut?: Cut & { extends?: Cut };
  record: RequestRecord;
  /** The record is kept at both: a client may add to its last message, but leaves the reply before it alone. */
  lastNode: string;
  lastReplyNode?: string;
  /** The node whose record it inherited. */
  ancestorNode?: string;
  /** Set for a hidden round: the nodes of the request before it. A reply that follows those without it had another prefix. */
  contests: string[];
  /** The record that stood at `lastNode` when the decision was made. */
  replaces?: RequestRecord;
  view: { id: string; stats: ViewStats };
}

/** One tenant's data. A method that cannot reach the data rejects with a `store_unavailable` error. */
export interface Store {
  findPast(options: { sessionId: string; nodes: string[] }): Promise<Past>;
  /** The record of the deepest ancestor, without its cut. */
  findRecord(nodes: string[]): Promise<RequestRecord | undefined>;
  findRounds(parents: string[]): Promise<HiddenRounds[]>;
  saveRounds(rounds: HiddenRounds, sessionId: string | undefined): Promise<void>;
  /** When each node was first seen, for as many of them as are stored. */
  timesOf(nodes: string[]): Promise<Map<string, number>>;
  /** False where a parallel request has since recorded another cut at the same node. Nothing is written then. */
  commit(commit: Commit): Promise<boolean>;
  observe(options: { viewId: string; usage: Usage; calibration: number }): Promise<void>;

  /**
   * The ids of the newest originals that match each probe, and about how many originals there are in all. Without
   * `sessionIds` it reaches every session, and bounds its work, so that a large store is no slower than a small one.
   */
  match(options: { sessionIds?: string[]; probes: Probe[] }): Promise<{ total: number; matches: Match[] }>;
  readOriginal(id: number): Promise<FoundOriginal | undefined>;
  findOriginal(hashPrefix: string): Promise<FoundOriginal | undefined>;

  /** The latest first. */
  sessions(): Promise<Session[]>;
  /** The ids of the sessions that were seen under a run. */
  sessionsOfRun(run: string): Promise<string[]>;
  /** The views of a session oldest first. */
  views(sessionId: string): Promise<SentView[]>;
  /** Has the session's next main request compact it. */
  flagCompress(options: { sessionId: string; focus?: string }): Promise<void>;
  /** The client's own objects, along the branch of the session's latest request. */
  transcript(sessionId: string): Promise<unknown[]>;
  /** False where there is no such session. */
  forget(sessionId: string): Promise<boolean>;
  close(): Promise<void>;
}
