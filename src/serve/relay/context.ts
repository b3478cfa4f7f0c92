import type { Client } from "../../base/config/compaction-points.ts";
import type { Config } from "../../base/config/schema.ts";
import type { Handover } from "../../core/policy/handover.ts";
import type { Traits } from "../../core/traits.ts";
import type { Emit } from "../../engine/events/events.ts";
import type { Usage } from "../../formats/codec.ts";
import type { CallFacts } from "./identify.ts";
import type { RunJob } from "./jobs/index.ts";
import type { Prepared } from "./jobs/prepare.ts";
import type { ModelReply } from "./reply.ts";
import type { Route } from "./route.ts";
import type { ClientRequest, Upstream } from "./upstream.ts";

export const PING_MS = 15_000;

/** What the way in knows of a client, beyond what its request says. */
export interface Wiring {
  traits: Traits[];
  /** The request is the app's own, or has a secret that the owner handed out. So any label opens to it. */
  isOwner?: boolean;
  /** What is known of an agent that `leantail run` or `leantail install` has connected. */
  describeAgent?(route: Route): Pick<Client, "agent" | "settings" | "folder"> | undefined;
  /** The hand-over that the agent of a run is to begin with. */
  handoverFor?(route: Route): Handover | undefined;
  /** Set where the agent of a run was not given the recall tools. */
  withoutMcp?: boolean;
  /** Watch mode, whatever the settings say. */
  watch?: boolean;
}

/** Work that a way in adds to the relay, at the points of a model call that it needs. */
export interface Step {
  /** Told how much of the body has come. The rest waits for it. */
  onBytes?(bytes: number): Promise<void>;
  /** May move each chunk of the body to other memory, which lasts until the reply has closed. */
  keep?(chunk: Uint8Array): Uint8Array;
  /** Goes round the making of each view. It may add to the call's facts, and try again. */
  prepare?(call: ModelCall, next: () => Promise<Prepared>): Promise<Prepared>;
  /** Told of each view of a conversation's turn. */
  onView?(call: ModelCall, prepared: Prepared): void;
  /** Told that the provider has taken a view, which was sent `at` that time. It may wrap the reply's body. */
  onAccepted?(call: ModelCall, prepared: Prepared, accepted: { reply: ModelReply; at: number }): void;
  /** Told of each reply's usage, and of the model that the reply named. */
  onUsage?(call: ModelCall, prepared: Prepared, reported: { usage: Usage; model: string }): void;
  onRecall?(): void;
}

/** What the relay works with, for one tenant. */
export interface RelayContext {
  /** Runs the engine's work for a request of this many bytes. The proxy picks a thread by the size. */
  jobsFor(bytes: number): RunJob;
  /** The settings as they stand now. */
  config(): Config;
  log(message: string): void;
  /** For what may come on every request, and is said only once in a while. */
  warn(message: string): void;
  emit?: Emit;
  /** How long a stream may wait on leantail before it is opened and pinged. */
  pingMs: number;
  wiring: Wiring;
  upstream: Upstream;
  steps: Step[];
}

/** A client's request to a model route, from when its body has come until its reply ends. */
export interface ModelCall {
  context: RelayContext;
  route: Route;
  request: ClientRequest;
  /** Where it goes. */
  url: URL;
  body: Uint8Array[];
  facts: CallFacts;
  runJob: RunJob;
}
