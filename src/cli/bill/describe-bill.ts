import { money } from "../../base/figures.ts";
import { sum } from "../../base/lists.ts";
import { plural } from "../../base/text.ts";
import { table } from "../output.ts";
import type { ExplainedBill, Part } from "./explain-bill.ts";

/** The parts in whole cents that still add up: those that rounding down took most from get the cents left over. */
function inCents(parts: Part[], dollars: number): Part[] {
  const rounded = parts.map((part) => ({
    ...part,
    cents: Math.floor(100 * part.dollars),
    lost: (100 * part.dollars) % 1,
  }));
  const left = Math.round(100 * dollars) - sum(rounded, ({ cents }) => cents);
  for (const part of rounded.toSorted((a, b) => b.lost - a.lost).slice(0, left)) part.cents++;
  return rounded.filter(({ cents }) => cents).map((part) => ({ ...part, dollars: part.cents / 100 }));
}

export function describeBill({ source, sessions, calls, dollars, parts, advice, notes }: ExplainedBill): string {
  const share = (part: number) => (part < dollars / 200 ? "<1%" : `${Math.round((100 * part) / dollars)}%`);
  const rows = inCents(parts, dollars).map((part) => [`  ${part.label}`, money(part.dollars), share(part.dollars)]);
  const where = source === "logs" ? "by the agents' logs" : "through leantail";
  const items = advice.flatMap(({ what, how, dollars: saved }, index) => [
    `  ${index + 1}. Saves ${money(saved)} (${share(saved)}). ${what}`,
    `     ${how}`,
  ]);
  const lead = "What would have saved most, in a replay of these sessions. The savings overlap, so they do not add up:";
  return [
    `${plural(sessions, "session")} with ${plural(calls, "model call")} cost ${money(dollars)}, ${where}.`,
    ...(rows.length ? ["", table(rows)] : []),
    "",
    ...(items.length
      ? [advice.length > 1 ? lead : "What would have saved most, in a replay of these sessions:", ...items]
      : ["No change that leantail can replay would have saved enough to be worth making."]),
    "",
    ...notes,
  ].join("\n");
}
