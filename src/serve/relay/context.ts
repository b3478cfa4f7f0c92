import type { Client } from "../../base/config/compaction-points.ts";
import type { Config } from "../../base/config/schema.ts";
import type { ViewStats } from "../../core/policy/stats.ts";
import type { Traits } from "../../core/traits.ts";
import type { Caller } from "../../engine/reach/caller.ts";
import type { Usage } from "../../formats/codec.ts";
import type { CloudName } from "../../formats/providers/clouds.ts";
import type { Signer } from "../aws/sign.ts";
import type { Identity } from "./identify.ts";
import type { RunJob } from "./jobs/index.ts";
import type { Prepared } from "./jobs/prepare.ts";
import type { ReportedModels } from "./reported-models.ts";
import type { Route } from "./route.ts";

export const PING_MS = 15_000;

/** A client's request. A web `Request` is one. */
export interface ClientRequest {
  method: string;
  url: string;
  headers: Headers;
  body: AsyncIterable<Uint8Array> | null;
  signal: AbortSignal;
}

/** A request's share of the memory that bodies may take. */
export interface Lease {
  /** Waits until the request may hold this many bytes in all. */
  growTo(bytes: number): Promise<void>;
}

/** Follows the conversations under each run. */
export interface RunWatcher {
  sawRequest(run: string, sessionId: string, label?: string): void;
  sawRecallCall(run: string, sessionId: string, text: string): void;
}

/** A client's request to a model route, with its body received. */
export interface ModelCall extends Identity {
  context: RelayContext;
  route: Route;
  request: ClientRequest;
  /** The session that its first view was made in. */
  placedIn?: string;
  /** Where it goes. */
  url: URL;
  cloud?: CloudName;
  body: Uint8Array[];
  /** How large the body may be once it is decompressed, and the jobs for a body of that size. Both change if it is larger. */
  room: number;
  runJob: RunJob;
}

/** A view that the provider has accepted, and when it was sent. */
export interface AcceptedView {
  call: ModelCall;
  prepared: Prepared;
  at: number;
}

/** Asks a call's upstream for the window of a model, and keeps the answers. */
export interface WindowLookUp {
  /** A window is null while the upstream is being asked. */
  known(call: ModelCall): Map<string, number | null>;
  ask(call: ModelCall, model: string): Promise<number>;
}

/** What the relay works with, for one tenant. */
export interface RelayContext {
  /** Runs the engine's work for a request of this many bytes. The proxy picks a thread by the size. */
  jobsFor(bytes: number): RunJob;
  /** The settings as they stand now. */
  config(): Config;
  traits: Traits[];
  log(message: string): void;
  /** For what may come on every request, and is said only once in a while. */
  warn(message: string): void;
  /** Told of each view of a conversation's turn, of each reply's usage, and of each recall call. */
  onView?(view: { sessionId: string; stats: ViewStats }, caller: Caller): void;
  onAccepted?(view: AcceptedView): void;
  onUsage?(usage: Usage): void;
  onRecall?(): void;
  /** The request is the app's own, or has a secret that the owner handed out. So any label opens to it. */
  isOwner?: boolean;
  lease?: Lease;
  windows?: WindowLookUp;
  reportedModels?: ReportedModels;
  runs?: RunWatcher;
  /** The AWS region of the agent that `leantail run` or `leantail install` has connected. */
  awsRegion?(): Promise<string>;
  /** Set where this request is to be signed for AWS. */
  signer?: Signer;
  /** What is known of the agent beyond its request, where `leantail run` or `leantail install` has connected it. */
  describeAgent?(route: Route): Pick<Client, "agent" | "settings" | "folder"> | undefined;
  /** Set where the agent of a run was not given the recall tools. */
  withoutMcp?: boolean;
  /** Watch mode, whatever the settings say. */
  watch?: boolean;
  /** Where every request goes, whatever the settings say. */
  upstream?: string;
  /** An agent's own base URLs, by name. A request picks among them, and can never name another host. */
  via?: { get(name: string): string | undefined };
  /** Set inside the client's own process: a request then goes through this, to the URL that it has. */
  fetch?: typeof fetch;
  /** How long a stream may wait on leantail before it is opened and pinged. */
  pingMs: number;
}
