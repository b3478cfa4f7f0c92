import type { Config } from "../../base/config/schema.ts";
import { money, short } from "../../base/figures.ts";
import { sum } from "../../base/lists.ts";
import { formatCount, plural } from "../../base/text.ts";
import { describeReads, readsAlone } from "./describe-reads.ts";
import type { Amount, Stats } from "./stats.ts";

/** A cause is named once it is this share of the bill. The second is for what no setting of ours can shrink. */
const NOTABLE = { share: 0.05, ofUntouchable: 0.2 };

export type ExplainedSettings = ReturnType<typeof pickExplained>;

/** The settings that an explanation reads. A report carries these, and no others. */
export const pickExplained = ({ mode, compression: { enabled, early, tail_mode }, eviction, cache }: Config) => ({
  mode,
  compression: { enabled, early, tail_mode },
  eviction: { enabled: eviction.enabled, timing: eviction.timing },
  cache,
});

type Money = Pick<Amount, "inputUnits" | "dollars">;

interface Subject {
  stats: Stats;
  settings: ExplainedSettings;
  /** In dollars, or in uncached tokens where no model has a price. */
  measure(amount: Money): number;
  write(amount: number): string;
}

/** Why the saving or the loss is what it is. The first sentence is the verdict, and the rest name what would change it. */
export function explainSaving(stats: Stats, settings: ExplainedSettings): string[] {
  const reads = describeReads(stats.selfHosted);
  if (readsAlone(stats) || !stats.billed.replies || !stats.calls) return reads;
  const inDollars = stats.billed.dollars > 0;
  const subject: Subject = {
    stats,
    settings,
    measure: (amount) => (inDollars ? amount.dollars : amount.inputUnits),
    write: (amount) =>
      !inDollars ? `${short(amount)} uncached tokens` : amount < 0.005 ? "under a cent" : money(amount),
  };
  if (stats.watched.calls === stats.calls)
    return ["Every call was only watched, so nothing was saved yet. Set mode to cut, or leave out --watch."];
  const verdict = stats.cuts.length ? explainCuts(subject) : explainNoCut(subject);
  return [verdict, ...explainSettings(subject), ...explainRestOfBill(subject), ...reads];
}

function explainNoCut({ stats, settings, measure, write }: Subject): string {
  const { calls, sessions, steppedAside, causes } = stats;
  const tools = measure(causes.tools) + measure(causes.recallRounds);
  const costOf = (what: string, cost: number) => (cost ? ` ${what} cost ${write(cost)}.` : "");
  const loss = costOf("The recall tools", tools) + costOf("Reminders", measure(causes.reminders));
  if (settings.mode === "off" && !stats.played) return "Nothing was cut, as mode is off.";
  if (!settings.eviction.enabled && !settings.compression.enabled)
    return `Nothing was cut, as eviction.enabled and compression.enabled are both false.${loss}`;
  if (steppedAside)
    return `The client rewrites its history on every call, so no cut would have paid, and leantail stepped aside on ${plural(steppedAside, "call")}.${loss}`;
  const history = sessions > 1 ? "the longest history" : "the history";
  const help = tools && !stats.played ? " If all your sessions are this short, set recall.inject to false." : "";
  return `Too short to cut: in ${plural(calls, "turn")} ${history} reached ${short(causes.peakHistory)} tokens, and its old text had not yet cost more than a cut does.${loss}${help}`;
}

function explainCuts({ stats, settings, measure, write }: Subject): string {
  const { cuts, calls, sessions, causes, billed, directEstimate: direct, pings } = stats;
  const costs = Object.entries({
    "filling the cache again": measure(causes.cuts),
    [stats.played ? "the recall tools and the facts to be recalled" : "the recall tools and their rounds"]:
      measure(causes.tools) + measure(causes.recallRounds),
    reminders: measure(causes.reminders),
    "keep-alive": measure(pings),
  }).filter(([, cost]) => cost);
  const saved = measure(direct) - measure(billed);
  const spared = saved + sum(costs, ([, cost]) => cost);
  const against = costs.map(([name, cost]) => `${write(cost)} for ${name}`).join(", and ");
  const where =
    causes.sessionsCut < sessions ? `, in ${formatCount(causes.sessionsCut)} of the ${sessions} sessions,` : "";
  const [ours, own] = [
    `${plural(cuts.length, "cut")}${where}`,
    `the agent's own ${plural(direct.compactions, "compaction")}`,
  ];
  if (direct.compactions && spared < 0)
    return `${ours} spared ${write(-spared)} less of old text than ${own}${against && `, and cost ${against}`}.`;
  const gain = direct.compactions
    ? `${write(spared)} more of old text than ${own}`
    : `${write(Math.max(0, spared))} of old text`;
  const balance = `${ours} spared ${gain}${against && `, against ${against}`}.`;
  if (saved >= 0 || sessions > 1 || settings.eviction.timing === "always") return balance;
  const since = calls - (cuts.at(-1)?.turn ?? calls);
  return measure(causes.cuts) < -saved
    ? balance
    : `${balance} A cut earns its cost back on the turns that follow it, and the last one has had ${plural(since, "turn")}.`;
}

/** The settings in force that hold the saving down. */
function explainSettings({ stats, settings: { eviction, compression } }: Subject): string[] {
  const forced = stats.cuts.filter(({ reason }) => reason === "always").length;
  const hasCut = stats.cuts.length > 0;
  return [
    forced > 0 && `${plural(forced, "cut")} came before they paid, as eviction.timing was always. Set it to priced.`,
    !eviction.enabled &&
      compression.enabled &&
      "Old tool output stays until a compaction. Set eviction.enabled to true.",
    hasCut &&
      eviction.enabled &&
      !compression.enabled &&
      "Old turns are never summarised. Set compression.enabled to true.",
    hasCut &&
      compression.enabled &&
      compression.tail_mode === "legacy" &&
      "Compaction waits for the threshold and keeps a long tail. Set compression.tail_mode to lean.",
    hasCut &&
      compression.enabled &&
      compression.tail_mode === "lean" &&
      !compression.early &&
      "Compaction waits for the threshold. Set compression.early to true.",
  ].filter((sentence) => sentence !== false);
}

/** The large parts of the bill that cuts do not reach, the largest first. */
function explainRestOfBill({ stats, settings, measure, write }: Subject): string[] {
  const { pauses, shortPauses, changes, fixed, outputDollars } = stats.causes;
  const bill = measure(stats.billed);
  const describe = (cost: number) => `${write(cost)}, ${Math.round((100 * cost) / bill)}% of the bill`;
  const advice = `${settings.cache.keep_alive_minutes ? "Raise" : "Set"} cache.keep_alive_minutes`;
  const keepAlive = shortPauses.calls
    ? `${advice} to bridge ${shortPauses.calls === pauses.calls ? "such pauses" : `the ${formatCount(shortPauses.calls)} short ones`}.`
    : "Keep-alive would not have paid.";
  const parts = [
    {
      cost: measure(pauses),
      least: NOTABLE.share,
      say: (cost: string) =>
        `The cache went cold in ${plural(pauses.calls, "pause")}, which cost ${cost}. ${keepAlive}`,
    },
    {
      cost: measure(changes),
      least: NOTABLE.share,
      say: (cost: string) =>
        `The client rewrote its history, or changed its prompt or model, on ${plural(changes.calls, "call")}. The lost cache cost ${cost}, and no setting here helps.`,
    },
    {
      cost: measure(fixed),
      least: NOTABLE.ofUntouchable,
      say: (cost: string) => `The system prompt and the tools cost ${cost}, and are never cut.`,
    },
    {
      cost: outputDollars,
      least: NOTABLE.ofUntouchable,
      say: (cost: string) => `The model's output cost ${cost}, and no cut changes that.`,
    },
  ];
  return parts
    .filter(({ cost, least }) => cost > 0 && cost >= bill * least)
    .sort((a, b) => b.cost - a.cost)
    .map(({ cost, say }) => say(describe(cost)));
}
