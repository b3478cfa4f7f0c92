import { percent, short } from "../../base/figures.ts";
import { formatCount, plural } from "../../base/text.ts";
import type { ServerReads, Stats } from "./stats.ts";

// On a self-hosted server the bill is the time that it takes to read prompts.

/** Set where every call went to such a server, so that these figures stand in place of a bill. */
export const readsAlone = ({ selfHosted, calls }: Stats): ServerReads | undefined =>
  calls && selfHosted.calls === calls ? selfHosted : undefined;

/** For example `84.2K`, or `about 84.2K` where the server did not report it. */
export const writeReads = ({ estimated }: ServerReads, tokens: number): string =>
  `${estimated ? "about " : ""}${short(tokens)}`;

export const describeReadsInBrief = (reads: ServerReads): string =>
  `server read ${writeReads(reads, reads.promptTokens - reads.notRead)}, skipped ${short(reads.notRead)}`;

export function describeReads(reads: ServerReads): string[] {
  const { calls, promptTokens, notRead, readAgain, pastWindow, estimated } = reads;
  if (!calls) return [];
  return [
    `In ${plural(calls, "call")}, your own server did not have to read ${writeReads(reads, notRead)} of ${short(promptTokens)} prompt tokens (${percent(notRead, promptTokens)}), as it had them in its cache.`,
    `It read ${writeReads(reads, promptTokens - notRead)}${readAgain ? `, of which about ${short(readAgain)} were read again because of a cut` : ""}.`,
    pastWindow > 0 && `The whole history was too long for its window on ${formatCount(pastWindow)} of those calls.`,
    estimated > 0 &&
      `It reported no use of its cache for ${plural(estimated, "call")}, so leantail assumes that it kept the prompt before.`,
  ].filter((sentence) => sentence !== false);
}
