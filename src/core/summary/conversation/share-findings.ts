import { sum } from "../../../base/lists.ts";
import { type Finding, findingsIn } from "../../findings/findings.ts";
import { findWorkarounds } from "../../findings/workarounds.ts";
import { readActivity } from "../../transcript/activity.ts";
import { finalResult } from "../../transcript/background.ts";
import { estimateTokens } from "../../transcript/tokens.ts";
import type { ToolCall } from "../../transcript/transcript.ts";
import type { SummarySource } from "../source.ts";

/** No summary has room for the findings of more calls than this, so older results are not read for them. */
const MOST_CALLS = 1000;
/** Two lines from the same call say the same if they start alike for this long, but for their figures. */
const SAME_START = 100;
/** Findings take at most this share of what the calls printed, so that a history of short results still shrinks. */
const ROOM = { share: 1 / 8, least: 300 };
const FRAME_TOKENS = 15;

/** What the work turned on, of one call. */
export interface Found {
  findings: Finding[];
  isWorkaround: boolean;
}

/** Gives each finding to the last call that showed it. Of a call that was repeated, the last figures are the ones that hold. */
export function shareFindings({ calls, transcript, messages }: SummarySource): Map<ToolCall, Found> {
  const recent = calls.slice(-MOST_CALLS);
  const workarounds = findWorkarounds(recent);
  const told = new Set<string>();
  const shared = new Map<ToolCall, Found>();
  for (const call of recent.toReversed()) {
    const result = finalResult(call, transcript, messages.length);
    if (!result) continue;
    const asked = `${call.part.tool} ${readActivity(call).command ?? call.part.text}`;
    const keysOf = ({ text }: Finding) => [text, `${asked} ${text.replace(/\d+/g, "0").slice(0, SAME_START)}`];
    const all = findingsIn(result, transcript);
    const findings = all.filter((finding) => !keysOf(finding).some((key) => told.has(key)));
    for (const key of all.flatMap(keysOf)) told.add(key);
    // The lesser findings of a result would mislead without its first.
    const isRepeat = findings[0] !== all[0];
    shared.set(call, { findings: isRepeat ? [] : findings, isWorkaround: workarounds.has(call) });
  }
  const printed = sum(recent, ({ results }) => sum(results, ({ tokens }) => tokens));
  return keepSurest(shared, Math.max(ROOM.least, printed * ROOM.share));
}

function keepSurest(shared: Map<ToolCall, Found>, tokens: number): Map<ToolCall, Found> {
  const ranked = [...shared.values()]
    .flatMap(({ findings }) => findings.map((finding, index) => ({ finding, rank: finding.weight / (1 + index) })))
    .sort((a, b) => b.rank - a.rank);
  let left = tokens;
  const kept = new Set<Finding | undefined>();
  for (const { finding } of ranked) {
    left -= estimateTokens(finding.text) + FRAME_TOKENS;
    if (left >= 0) kept.add(finding);
  }
  for (const found of shared.values())
    found.findings = kept.has(found.findings[0]) ? found.findings.filter((finding) => kept.has(finding)) : [];
  return shared;
}
