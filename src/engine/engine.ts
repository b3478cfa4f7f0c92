import type { Client } from "../base/config/compaction-points.ts";
import type { Config } from "../base/config/schema.ts";
import type { Handover } from "../core/policy/handover.ts";
import type { AddedTools, Correction, Observed } from "../core/policy/record.ts";
import type { ViewStats } from "../core/policy/stats.ts";
import type { Conventions } from "../core/transcript/conventions.ts";
import type { Conversation } from "../core/transcript/message.ts";
import type { Format, MessageFormat } from "../formats/index.ts";
import type { Store } from "../store/store.ts";
import type { StoreWithMemory } from "../store/with-memory.ts";
import type { Emit } from "./events/events.ts";
import type { Reader } from "./memory.ts";
import type { Narrator } from "./narrative/narrator.ts";
import type { Caller } from "./reach/caller.ts";

/** What the stages work with, for one tenant. */
export interface Engine {
  store: StoreWithMemory;
  config: Config;
  /** Reports a fault that did not fail the call. The same message may come on every request. */
  warn(message: string): void;
  /** Unset where nobody watches, as in a replay. */
  emit?: Emit;
  narrator: Narrator;
  reader: Reader;
  conventions: Conventions;
}

/** All that it takes to read stored conversations. */
export type Archive = { store: Store } & Pick<Engine, "conventions">;

export interface AssembleOptions<Request, F extends MessageFormat = Format> {
  format: F;
  /** The whole request, as it would go to the provider. It is never changed. */
  request: Request;
  /** A label, under which a model may search all branches. Without it, a model reaches only the history that it is sent with. */
  sessionId?: string;
  /** In milliseconds since 1970. */
  now?: number;
}

/**
 * - `main`: a turn of the conversation.
 * - `side`: a title, a token count, the client's own compaction or the rest of an unfinished reply. It gets the
 *   inherited cut, and changes nothing.
 * - `hidden`: a further round of one reply, after the relay has answered the model's recall calls.
 * - `compress`: a request whose view is compacted now.
 * - `repair`: a second try, after the provider refused the first view.
 */
export type RequestKind = "main" | "side" | "hidden" | "compress" | "repair";

/** The rounds of the running reply that the client has not seen. */
export interface RunningRounds {
  /** The model's replies and the answers to its recall calls. They follow the client's history. */
  items: unknown[];
  /** The tools that the first round was sent with. */
  addedTools: AddedTools;
  /** The model has used up its recalls, and must answer. */
  isLast: boolean;
}

/** One request, as a way in hands it to the engine. */
export interface EngineCall<Request = unknown> extends Omit<AssembleOptions<Request, MessageFormat>, "sessionId"> {
  caller: Caller;
  /** For a later round or try of a request: the session that its first was placed in. */
  placedIn?: string;
  kind: RequestKind;
  /**
   * - `library`: the caller offers the recall tools, and is told of every fault.
   * - `framework`: a view names the recall tools only if the request has them, and a lost store fails no call.
   * - `relay`: the same, and it is for the provider to say whether the request is valid.
   */
  wayIn: "library" | "framework" | "relay";
  /** The host passes only the text of a recall on to the model. */
  recallsTextOnly?: boolean;
  /** What the first conversation of the caller's run is to begin with. */
  handover?: Handover;
  /** What the summary of a `compress` should favour. */
  focus?: string;
  /** When each item of a recorded history was written, by its position. */
  times?: number[];
  signal?: AbortSignal;
  /** When the request began to wait for its view, by `readClock`, if that was before the engine got it. */
  waitsSince?: number;
  client?: Client;
  /** The upstream has a private address. Unset where the way in does not know it. */
  isNearby?: boolean;
  /** The request in the neutral model, where the way in has read it already. */
  conversation?: Conversation;
  /** Set where the way in answers the model's recall calls. The engine then adds the tools, and restores hidden rounds. */
  addsTools?: {
    /** The agent was given the recall tools over MCP, so none are added. */
    overMcp?: boolean;
    /** The request has a Claude subscription's login. */
    isClaudeLogin?: boolean;
  };
  rounds?: RunningRounds;
  /** What the provider's refusal showed to be wrong. */
  correction?: Correction;
  /** Set where the correction is only a guess. A `trial` gives the view and stores nothing. `proven` stores the same view. */
  guess?: "trial" | "proven";
}

export interface View<Request> {
  /** What to send. It shares unchanged objects with the caller's request, and is that request where nothing changed. */
  request: Request;
  sessionId: string;
  stats: ViewStats;
  /** These tell `observe` which call the usage is for. */
  id: string;
  /** The session's id in the store, where that is not its label. */
  storedAs?: string;
  format: MessageFormat;
  model: string;
  at: number;
  /** What earlier replies showed, which `observe` checks the usage against. */
  observed?: Observed;
  /** It continues an unfinished reply, so its usage counts that reply as part of the prompt. */
  continues?: boolean;
  /** The folder that its host stated, whose settings hold for it. */
  folder?: string;
}
