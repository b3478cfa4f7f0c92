import type { Server } from "node:net";
import type { Hono } from "hono";
import type { JsonObject } from "../../base/json.ts";
import type { Network } from "../../base/network/network.ts";
import type { Stores } from "../../store/open-store.ts";
import type { RelayContext, Wiring } from "../relay/context.ts";
import type { RunJob } from "../relay/jobs/index.ts";
import type { Route } from "../relay/route.ts";
import type { Access } from "./access.ts";
import type { CutNotices } from "./cut-notices.ts";
import type { Destinations } from "./find-upstream.ts";
import type { JobRunner, MoreJobs } from "./jobs.ts";
import type { KeepAlive } from "./keep-alive.ts";
import type { AgentOnAws } from "./lend-aws.ts";
import type { Metrics } from "./metrics.ts";
import type { RunConversations } from "./run-conversations.ts";

/** The networks of the agents that `run` or `install` has connected. */
export interface AgentNetworks {
  find(route: Route, session?: string): Network | undefined;
  /** Set where the agents' hooks report them. */
  onReport?(report: JsonObject, session?: string): void;
}

export interface ProxyOptions extends Destinations, Omit<Wiring, "traits" | "isOwner">, Pick<Access, "wasHandedOut"> {
  /** A location is opened by worker threads, and has retention applied. A store that is open already is used on this thread. */
  store: string | Stores;
  host?: string;
  /** By default, any that is free. */
  port?: number;
  /** A socket that listens already, to use in place of a port. */
  listener?: Server;
  /** Off loopback it always does. */
  requireToken?: boolean;
  pingMs?: number;
  /** When the proxy that this one replaces last relayed a request. */
  lastCallAt?: number;
  log: RelayContext["log"];
  /** The folder of the one agent that it serves, under `leantail run`. */
  runsIn?: string;
  agentOnAws?: AgentOnAws;
  networks?: AgentNetworks;
  /** For a proxy that can be found with no announcement: its owner's token, and what it adds to `/healthz?challenge=`. */
  ownerTokenOf?(instance: string): string;
  answerChallenge?(challenge: string): object | undefined;
  /** False where it only shows the store, and relays nothing. */
  relays?: boolean;
}

/** What a proxy is handed by the folders that it may not import. */
export interface Handed extends Pick<Wiring, "traits"> {
  /** Makes the dashboard's routes, which run `moreJobs`. `admit` throws unless the request may read a tenant's text. */
  dashboard(admit: <Jobs extends MoreJobs>(request: Request) => { token: string; runJob: RunJob<Jobs> }): Hono;
  moreJobs: MoreJobs;
}

/** A running proxy, as its routes share it. */
export interface ProxyParts extends ProxyOptions, Handed, Pick<RelayContext, "warn" | "emit"> {
  instance: string;
  access: Access;
  runner: JobRunner;
  metrics: Metrics;
  notices: CutNotices;
  keepAlive: KeepAlive;
  runs: RunConversations;
  activity: { lastCallAt: number };
}
