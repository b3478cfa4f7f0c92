import type { Config } from "../base/config/schema.ts";
import { lessOrMore, money, percent, short, utc } from "../base/figures.ts";
import { groupBy } from "../base/lists.ts";
import { formatCount, plural } from "../base/text.ts";
import { addStats } from "../engine/stats/add-stats.ts";
import { describeReads, readsAlone } from "../engine/stats/describe-reads.ts";
import { explainSaving } from "../engine/stats/explain-saving.ts";
import { REASONS } from "../engine/stats/reasons.ts";
import { removedRows } from "../engine/stats/removed-rows.ts";
import { computeSavings, describeBesideTotal, describePrices, describeSaving } from "../engine/stats/savings.ts";
import type { Saved, Stats } from "../engine/stats/stats.ts";
import { indent, table } from "./output.ts";

const MOST_TOOLS = 12;

function describeBill(stats: Stats): string[] {
  const { billed, untouchedEstimate: untouched, directEstimate: direct, pings } = stats;
  if (readsAlone(stats)) return describeReads(stats.selfHosted);
  if (!billed.replies) return ["No reply has reported its usage, so there is no bill to show."];
  // Until the agent would have compacted, it sends the whole history.
  const ifCompacted = <T>(value: T) => (direct.compactions ? [value] : []);
  const row = (name: string, key: keyof typeof untouched, write = formatCount) => [
    name,
    write(billed[key]),
    write(direct[key]),
    ...ifCompacted(write(untouched[key])),
  ];
  const savings = computeSavings(stats);
  const own = direct.compactions ? ` with ${plural(direct.compactions, "compaction")} of its own` : "";
  return [
    table([
      ["", "reported", "without leantail (estimate)", ...ifCompacted("whole history (estimate)")],
      row("prompt tokens", "promptTokens"),
      row("  read from the cache", "cacheReadTokens"),
      row("  written to the cache", "cacheWriteTokens"),
      row("output tokens", "outputTokens"),
      row("input cost, in uncached tokens", "inputUnits"),
      ...(billed.dollars ? [row("bill, at list prices", "dollars", money)] : []),
    ]),
    "",
    `Estimated ${describeSaving(stats.savedAgainstDirect)}, against the agent alone${own}, net of cache writes and recall rounds.`,
    ...describeBesideTotal(savings),
    `Cache hit rate: ${percent(billed.cacheReadTokens, billed.promptTokens)} of prompt tokens.`,
    ...(pings.count
      ? [
          `Keep-alive: ${plural(pings.count, "ping")} cost ${pings.dollars ? money(pings.dollars) : `${formatCount(pings.inputUnits)} uncached tokens`}, which the saving is net of.`,
        ]
      : []),
    ...describePrices(savings),
  ];
}

function describeReminders({ reminders: { count, tokens }, causes }: Stats): string[] {
  if (!count) return [];
  const { dollars, inputUnits } = causes.reminders;
  const cost = dollars >= 0.005 ? money(dollars) : `${formatCount(inputUnits)} uncached tokens`;
  const billed = inputUnits ? ` They cost about ${cost}, which the saving is net of.` : "";
  return [`Reminders: ${formatCount(count)}, which added ${formatCount(tokens)} tokens.${billed}`];
}

export function describeWhy(stats: Stats, config: Config): string[] {
  const sentences = explainSaving(stats, config);
  return sentences.length ? ["Why:", ...sentences.map((sentence) => `  ${sentence}`), ""] : [];
}

function describeWatched(stats: Stats): string[] {
  const { calls, cuts, billed, estimate, wouldSave } = stats.watched;
  if (!calls) return [];
  const start = `Watched: ${plural(calls, "call")} went out as they came, and leantail would have made ${plural(cuts.length, "cut")}.`;
  if (!billed.promptTokens || readsAlone(stats)) return [start, ""];
  const tokens = `${short(estimate.promptTokens)} tokens in place of ${short(billed.promptTokens)}`;
  return [start, `It would have sent ${tokens}. Estimated ${describeSaving(wouldSave)}, net of cache writes.`, ""];
}

function describeCuts({ cuts }: Pick<Stats, "cuts">, each: boolean): string {
  if (!cuts.length) return "No cut has been made.";
  const rows = each
    ? cuts.map(({ turn, at, kind, reason, tokensBefore, tokensAfter }) => [
        `turn ${turn}`,
        utc(at),
        kind,
        `${short(tokensBefore)} → ${short(tokensAfter)}`,
        `${reason}: ${REASONS[reason]}`,
      ])
    : Array.from(
        groupBy(cuts, ({ reason }) => reason),
        ([reason, { length }]) => [formatCount(length), `${reason}: ${REASONS[reason]}`],
      );
  const compactions = cuts.filter(({ kind }) => kind === "compact").length;
  const kinds = `${plural(cuts.length - compactions, "eviction")} and ${plural(compactions, "compaction")}`;
  return `Cuts: ${kinds}\n${indent(table(rows, Infinity))}`;
}

function removed(stats: Stats, key: "byClass" | "byTool", heading: string): string[] {
  const all = removedRows(stats, key);
  const rows = all
    .slice(0, MOST_TOOLS)
    .map(({ name, evicted, summarised }) => [name, formatCount(evicted), formatCount(summarised)]);
  const rest = all.length > MOST_TOOLS ? [`and ${all.length - MOST_TOOLS} more, which --json lists`] : [];
  return rows.length ? ["", table([[heading, "evicted", "summarised"], ...rows]), ...rest] : [];
}

/** With `eachCut`, which suits a single session, every cut is listed. Without it, cuts are counted by reason. */
export function describeStats(stats: Stats, { eachCut, config }: { eachCut: boolean; config: Config }): string {
  const { compressionDelay: delay, recalls, recallRounds } = stats;
  const { watched, calls, billed } = stats;
  if (calls && watched.calls === calls)
    return [
      ...describeWatched(stats),
      `Billed: ${formatCount(billed.promptTokens)} prompt tokens${billed.dollars ? `, and ${money(billed.dollars)} at list prices` : ""}.`,
      ...describeReads(stats.selfHosted),
      ...(watched.cuts.length ? ["", describeCuts(watched, eachCut)] : []),
    ].join("\n");
  return [
    ...describeWatched(stats),
    ...describeBill(stats),
    `Recalls: ${formatCount(recalls)}, which took ${plural(recallRounds, "more model call")}.`,
    ...describeReminders(stats),
    delay.tokens
      ? `Compression delay: eviction put off the threshold by ${formatCount(delay.tokens)} tokens, or about ${plural(Math.round(delay.turns), "turn")}.`
      : "Compression delay: none.",
    "",
    ...(readsAlone(stats) ? [] : describeWhy(stats, config)),
    describeCuts(stats, eachCut),
    ...(stats.steppedAside
      ? [
          `Stepped aside on ${plural(stats.steppedAside, "call")}: the client rewrites its history on every call, and a cut would not have paid.`,
        ]
      : []),
    ...removed(stats, "byClass", "tokens by class"),
    ...removed(stats, "byTool", "tokens by tool"),
  ].join("\n");
}

export function describeTenants(tenants: (Stats & { tenant: string })[]): string {
  const all = { ...addStats(tenants), tenant: "total" };
  const total = computeSavings(all);
  const anyWatched = tenants.some(({ watched }) => watched.calls);
  const saved = ({ dollars, share }: Saved) => `${money(dollars)}, ${lessOrMore(share)}`;
  const rows = [...tenants, all].map(({ tenant, sessions, calls, cuts, billed, savedAgainstDirect, watched }) => [
    tenant,
    ...[sessions, calls, cuts.length].map(formatCount),
    short(billed.promptTokens),
    money(billed.dollars),
    saved(savedAgainstDirect),
    ...(anyWatched ? [watched.calls ? saved(watched.wouldSave) : "-"] : []),
  ]);
  const heading = ["tenant", "sessions", "calls", "cuts", "tokens sent", "bill", "saved (estimate)"];
  return [
    table([[...heading, ...(anyWatched ? ["would save"] : [])], ...rows]),
    "",
    "A saving is against the agent alone, at list prices, net of cache writes and recall rounds.",
    ...describeBesideTotal(total),
    ...describePrices(total),
  ].join("\n");
}
