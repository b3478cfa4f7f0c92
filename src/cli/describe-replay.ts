import { basename } from "node:path";
import type { Config } from "../base/config/schema.ts";
import { lessOrMore, money, percent, saving, short } from "../base/figures.ts";
import { sum } from "../base/lists.ts";
import { clip, formatCount, plural } from "../base/text.ts";
import { addStats } from "../engine/stats/add-stats.ts";
import { computeSavings, describePrices } from "../engine/stats/savings.ts";
import { describeWhy } from "./describe-stats.ts";
import { indent, table } from "./output.ts";
import { LENGTHS } from "./replay/keep-alive.ts";
import type { ReplayedSession } from "./replay/worker.ts";

/** When the user named no files, only this many sessions, the most expensive, get a row each. */
const ROWS = 15;

const dearestFirst = ({ replay: a }: ReplayedSession, { replay: b }: ReplayedSession) =>
  b.untouched.dollars - a.untouched.dollars || b.untouched.bill - a.untouched.bill;

const addUp = (sessions: ReplayedSession[]) => addStats(sessions.map(({ stats }) => stats));

function formatRow(name: string, sessions: ReplayedSession[]): string[] {
  const { calls, cuts, tokens, dollars, share, againstAgent, facts } = computeSavings(addUp(sessions));
  const saved = (part: number | undefined) => (part === undefined ? "-" : saving(1, 1 - part));
  return [
    name,
    formatCount(calls),
    formatCount(cuts),
    saved(againstAgent),
    saved(share),
    `${short(tokens.untouched)} → ${short(tokens.sent)}`,
    dollars ? `${money(dollars.untouched)} → ${money(dollars.sent)}` : "no price",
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
  const { tokens, dollars, share = 0, againstAgent, facts } = savings;
  const difference = dollars ? dollars.untouched - dollars.sent : 0;
  const inMoney = dollars ? ` (${money(Math.abs(difference))} ${difference < 0 ? "lost" : "saved"})` : "";
  return [
    table([
      ["session", "calls", "cuts", "vs agent", "vs whole", "tokens sent", "input bill", "facts"],
      ...listed.map((session) => formatRow(labelSession(session), [session])),
      ...(others.length ? [formatRow(`${plural(others.length, "smaller session")}`, others)] : []),
      ...(sessions.length > 1 ? [formatRow("total", sessions)] : []),
    ]),
    "",
    `Over ${plural(sessions.length, "session")}, by estimate, leantail would have:`,
    ...(againstAgent === undefined
      ? []
      : [
          `  cost ${lessOrMore(againstAgent)} for input, against what the agent sent, after any compactions of its own`,
        ]),
    `  cost ${lessOrMore(share)} for input, against sending the whole history${inMoney}`,
    `  sent ${short(tokens.sent)} tokens in place of the whole history's ${short(tokens.untouched)}`,
    ...(facts?.needed
      ? [`  kept ${percent(facts.inView, facts.needed)} of the facts that replies needed in view`]
      : []),
    "",
    ...describeWhy(total, config),
    ...describeKeepAlive(sessions, dollars ? "dollars" : "bill"),
    "Every bill is modelled: at list prices, net of cache reads and writes and of the recall tools. A loss is negative.",
    "A fact is an exact string that a recorded reply took from its history. A call that lacks one is charged a recall.",
    ...describePrices(savings),
  ].join("\n");
}
