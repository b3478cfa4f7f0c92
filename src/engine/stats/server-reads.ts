import { sum } from "../../base/lists.ts";
import { sumLayers } from "../../core/policy/view-figures.ts";
import type { Figures } from "./price-bills.ts";
import type { ServerReads } from "./stats.ts";

/** What a self-hosted server had to read of one session's views. Where it does not say, text in doubt counts as read. */
export function countServerReads(views: Figures["views"], bills: Figures["bills"]): ServerReads {
  const billOf = new Map(bills.map((bill) => [bill.view, bill]));
  const own = views.filter(({ entry }) => entry.selfHosted);
  const reportsCache = own.some(({ id }) => billOf.get(id)?.cacheReadTokens);
  const calls = own.map(({ id, entry }) => {
    const [bill, sent] = [billOf.get(id), entry.watched ? entry.whole : entry.sent];
    const prompt = bill?.promptTokens ?? sumLayers(sent);
    const scale = prompt / Math.max(1, sumLayers(sent));
    const old = entry.warm ? Math.max(0, Math.round(prompt - entry.added * scale)) : 0;
    const wasCut = entry.afterCut && !entry.watched;
    const isPastWindow = sumLayers(entry.whole) - (entry.recallTokens ?? 0) > (entry.selfHosted?.window ?? Infinity);
    // A server that drops old messages by itself keeps no more of its cache than a cut does.
    const losesCache = wasCut || (entry.watched && isPastWindow);
    const expected = losesCache ? Math.min(old, Math.round((sent.fixed ?? 0) * scale)) : old;
    const reported = reportsCache ? bill?.cacheReadTokens : undefined;
    const notRead = reported ?? expected;
    return { prompt, notRead, again: wasCut ? Math.max(0, old - notRead) : 0, isPastWindow, reported };
  });
  return {
    calls: calls.length,
    promptTokens: sum(calls, ({ prompt }) => prompt),
    notRead: sum(calls, ({ notRead }) => notRead),
    readAgain: sum(calls, ({ again }) => again),
    pastWindow: calls.filter(({ isPastWindow }) => isPastWindow).length,
    estimated: calls.filter(({ reported }) => reported === undefined).length,
  };
}
