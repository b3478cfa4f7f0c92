import { basename } from "node:path";
import type { Config } from "../base/config/schema.ts";
import { lessOrMore, money, percent, short } from "../base/figures.ts";
import { sum } from "../base/lists.ts";
import { clip, formatCount, plural } from "../base/text.ts";
import { addStats } from "../engine/stats/add-stats.ts";
import { computeSavings, describeBesideTotal, describePrices, describeSaving } from "../engine/stats/savings.ts";
import { describeWhy } from "./describe-stats.ts";
import { indent, table } from "./output.ts";
import { LENGTHS } from "./replay/keep-alive.ts";
import type { ReplayedSession } from "./replay/worker.ts";

/** When the user named no files, only this many sessions, the most expensive, get a row each. */
const ROWS = 15;

const dearestFirst = ({ replay: a }: ReplayedSession, { replay: b }: ReplayedSession) =>
  b.baseline.dollars - a.baseline.dollars || b.baseline.bill - a.baseline.bill;

const addUp = (sessions: ReplayedSession[]) => addStats(sessions.map(({ stats }) => stats));

function formatRow(name: string, sessions: ReplayedSession[]): string[] {
  const { calls, cuts, tokens, dollars, share, facts } = computeSavings(addUp(sessions));
  return [
    name,
    formatCount(calls),
    formatCount(cuts),
    `${short(tokens.without)} → ${short(tokens.sent)}`,
    dollars ? `${money(dollars.without)} → ${money(dollars.sent)}` : "no price",
    dollars ? money(dollars.saved) : "-",
    share === undefined ? "-" : lessOrMore(share),
    percent(facts?.inView ?? 0, facts?.needed ?? 0),
  ];
}

function describeKeepAlive(sessions: ReplayedSession[], measure: "bill" | "dollars"): string[] {
  const total = (index: number, key: "pings" | typeof measure) =>
    sum(sessions, (one) => one.replay.keepAlive[index]?.[key] ?? 0);
  if (!total(LENGTHS.length - 1, "pings")) return [];
  const rows = LENGTHS.map((minutes, index) => [
    minutes ? String(minutes) : "0 (off)",
    formatCount(total(index, "pings")),
    (measure === "dollars" ? money : short)(total(index, measure)),
    minutes ? lessOrMore(1 - total(index, measure) / total(0, measure)) : "",
  ]);
  return [
    "With an API key, the proxy can keep an idle cache warm. The pings that nobody came back for are included:",
    indent(table([["cache.keep_alive_minutes", "pings", "input bill", "against off"], ...rows])),
    "",
  ];
}

export function describeReplay(
  sessions: ReplayedSession[],
  { byFile, config }: { byFile: boolean; config: Config },
): string {
  const labelSession = ({ source: { file, session }, format, replay: { title } }: ReplayedSession) =>
    clip(byFile && !session ? basename(file).replace(/(\.jsonl?)?(\.gz|\.zst)?$/, "") : `${format}: ${title}`, 42);
  const listed = byFile ? sessions : sessions.toSorted(dearestFirst).slice(0, ROWS);
  const others = sessions.filter((session) => !listed.includes(session));
  const total = addUp(sessions);
  const savings = computeSavings(total);
  const { dollars, agentCompactions, facts } = savings;
  const own = agentCompactions ? `, with ${plural(agentCompactions, "compaction")} of the agent's own` : "";
  const bills = dollars
    ? `The input cost ${money(dollars.without)} without leantail${own}, and would have cost ${money(dollars.sent)} with it.`
    : `That is against the input bill without leantail${own}.`;
  return [
    table([
      ["session", "calls", "cuts", "tokens sent", "input bill", "saved", "net", "facts"],
      ...listed.map((session) => formatRow(labelSession(session), [session])),
      ...(others.length ? [formatRow(`${plural(others.length, "smaller session")}`, others)] : []),
      ...(sessions.length > 1 ? [formatRow("total", sessions)] : []),
    ]),
    "",
    `Over ${plural(sessions.length, "session")}, the estimated ${describeSaving(total.savedAgainstDirect)}.`,
    ...[
      bills,
      ...describeBesideTotal(savings),
      ...(facts?.needed
        ? [`${percent(facts.inView, facts.needed)} of the facts that replies needed were in view.`]
        : []),
    ].map((sentence) => `  ${sentence}`),
    "",
    ...describeWhy(total, config),
    ...describeKeepAlive(sessions, dollars ? "dollars" : "bill"),
    "Each pair is without leantail, then with it, at list prices. The first is the usage in the log, where it has any.",
    "The second is modelled, net of cache reads and writes and of the recall tools. A loss is negative.",
    "A fact is an exact string that a recorded reply took from its history. A call that lacks one is charged a recall.",
    ...describePrices(savings),
  ].join("\n");
}
