import { findAgent, isInstallable } from "../../agents/index.ts";
import type { Config } from "../../base/config/schema.ts";
import { groupBy, sum } from "../../base/lists.ts";
import { plural } from "../../base/text.ts";
import { LENGTHS } from "../replay/keep-alive.ts";
import { withLongerCache, withoutServer, withPings } from "./replay-changes.ts";
import type { Spending } from "./spending.ts";
import { totalOf } from "./split-bill.ts";

const MOST_ITEMS = 3;
/** A smaller saving is within the error of a replay, or not worth a change of habit. */
const LEAST = { dollars: 1, share: 0.05 };

export interface Advice {
  kind: "cut" | "keep_alive" | "longer_cache" | "unused_server";
  /** What a replay of the sessions with this change saves. */
  dollars: number;
  what: string;
  /** The setting or the command. */
  how: string;
}

const isForPauses = (kind: Advice["kind"]) => kind === "keep_alive" || kind === "longer_cache";
const byAgent = (sessions: Spending[]) => [...groupBy(sessions, ({ agent = "" }) => agent)];
const mainAmong = (sessions: Spending[]) => sessions.filter(({ isSubAgent }) => !isSubAgent);
const isWorthwhileFor = (sessions: Spending[]) => (advice: { dollars: number }) =>
  advice.dollars >= Math.max(LEAST.dollars, LEAST.share * sum(sessions, totalOf));
const dearestFirst = (a: { dollars: number }, b: { dollars: number }) => b.dollars - a.dollars;

function adviseOnServers(agent: string, own: Spending[]): Advice[] {
  const uses = groupBy(
    own.flatMap(({ servers }) => [...servers]),
    ([server]) => server,
  );
  const unused = [...uses].filter(([, all]) => all.every(([, { calls }]) => !calls));
  return unused.map(([server, { length }]) => ({
    kind: "unused_server",
    dollars: sum(own, ({ calls }) => withoutServer(calls, server)),
    what: `Turn off the MCP server ${server}. Its tools were sent in ${plural(length, "session")}, and never called there.`,
    how: findAgent(agent)?.economies?.disableServer?.(server) ?? `leave the tools of ${server} out of the requests`,
  }));
}

function adviseOnCache(agent: string, main: Spending[], fromLogs: boolean): Advice[] {
  const how = findAgent(agent)?.economies?.longerCache;
  const what = `${fromLogs ? "Without leantail: have" : "Have"} ${agent} cache for an hour. Writes cost more, but your pauses stop losing the cache.`;
  return how ? [{ kind: "longer_cache", dollars: sum(main, ({ calls }) => withLongerCache(calls)), what, how }] : [];
}

function adviseOnPings(main: Spending[], config: Config, fromLogs: boolean): Advice[] {
  const hasPings = !fromLogs && main.some(({ calls }) => calls.some(({ kind }) => kind === "ping"));
  if (config.cache.keep_alive_minutes || hasPings) return [];
  const saved = (minutes: number) =>
    sum(
      main,
      (one) => one.withPings?.find((length) => length.minutes === minutes)?.dollars ?? withPings(one.calls, minutes),
    );
  const lengths = LENGTHS.map((minutes) => ({ minutes, dollars: saved(minutes) })).sort(dearestFirst);
  return lengths.slice(0, 1).map(({ minutes, dollars }) => ({
    kind: "keep_alive",
    dollars,
    what: `${fromLogs ? "On top of leantail: keep" : "Keep"} an idle cache warm for ${minutes} minutes. It takes the proxy and an API key, and the pings are counted.`,
    how: `leantail config set cache.keep_alive_minutes ${minutes}`,
  }));
}

/** One item for all the agents that gain, so that it leaves room for others. */
function adviseOnCuts(all: Spending[], installed: string[]): Advice[] {
  const gaining = byAgent(all)
    .map(([agent, own]) => ({ agent, own, dollars: sum(own, ({ withCuts }) => withCuts) }))
    .filter((one) => isInstallable(one.agent) && !installed.includes(one.agent) && isWorthwhileFor(one.own)(one))
    .sort(dearestFirst);
  const agents = gaining.map(({ agent }) => agent);
  const what = `Put leantail in front of ${new Intl.ListFormat("en-US").format(agents)}. It cuts old tool output, and looks after the cache.`;
  const how = agents.map((agent) => `leantail install ${agent}`).join("; ");
  return agents.length ? [{ kind: "cut", dollars: sum(gaining, ({ dollars }) => dollars), what, how }] : [];
}

function adviseOnWatching(all: Spending[], { mode }: Config): Advice[] {
  const dollars = sum(all, ({ withCuts }) => withCuts);
  const what = "Let leantail cut the sessions that it only watches.";
  return mode === "watch" ? [{ kind: "cut", dollars, what, how: "leantail config set mode cut" }] : [];
}

export interface Situation {
  config: Config;
  fromLogs: boolean;
  /** The agents that leantail is in front of. Their logs may show its views, whose saving has been made already. */
  installed: string[];
}

/** The changes that save most. Each is replayed on every session that it would touch, those that lose by it too. */
export function advise(all: Spending[], { config, fromLogs, installed }: Situation): Advice[] {
  const ofAgents = byAgent(all).flatMap(([agent, own]) =>
    [...adviseOnServers(agent, own), ...adviseOnCache(agent, mainAmong(own), fromLogs)].filter(isWorthwhileFor(own)),
  );
  const ofAll = [
    ...adviseOnPings(mainAmong(all), config, fromLogs),
    ...(fromLogs ? [] : adviseOnWatching(all, config)),
  ];
  const worthwhile = [
    ...(fromLogs ? adviseOnCuts(all, installed) : []),
    ...ofAgents,
    ...ofAll.filter(isWorthwhileFor(all)),
  ].sort(dearestFirst);
  // In a log, pings build on leantail's cuts. In the store they mend the same pauses as a longer cache, so the better stays.
  const remedy = worthwhile.find(({ kind }) => isForPauses(kind));
  const stands = ({ kind }: Advice) =>
    fromLogs
      ? kind !== "keep_alive" || worthwhile.some((other) => other.kind === "cut")
      : !isForPauses(kind) || kind === remedy?.kind;
  return worthwhile.filter(stands).slice(0, MOST_ITEMS);
}
