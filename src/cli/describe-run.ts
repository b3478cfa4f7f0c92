import { lessOrMore, short } from "../base/figures.ts";
import { plural } from "../base/text.ts";
import { describeReadsInBrief } from "../engine/stats/describe-reads.ts";
import { computeSavings } from "../engine/stats/savings.ts";
import type { Stats } from "../engine/stats/stats.ts";

/** The line that `run` ends with. */
export function describeRun(stats: Stats): string {
  const { calls, cuts, tokens, share, watched, reads, agentCompactions, againstWhole } = computeSavings(stats);
  if (!calls) return "no model call went through leantail";
  const start = `${plural(calls, "call")} sent ${short(tokens.sent)} tokens`;
  if (reads) return `${start}; the ${describeReadsInBrief(reads)}`;
  if (share === undefined) return `${plural(calls, "call")} went through leantail, and the provider reported no usage`;
  if (watched?.calls === calls)
    return `${start} as they came; with ${plural(watched.cuts, "cut")}, they would have cost about ${lessOrMore(watched.share)}`;
  const cost = `against the agent alone they cost about ${lessOrMore(share)}`;
  if (!cuts && tokens.sent >= tokens.without) return `${start}, with nothing to cut yet; ${cost}`;
  const own =
    againstWhole === undefined
      ? ""
      : ` (${plural(agentCompactions, "compaction")} of the agent's own; against the whole history, ${lessOrMore(againstWhole)})`;
  return `${start} in place of ${short(tokens.without)}; net of the cache, ${cost}${own}`;
}
