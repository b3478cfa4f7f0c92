import { groupBy } from "../../base/lists.ts";
import { labelCall } from "../transcript/activity.ts";
import { announcedMode, isAboutPlanning } from "../transcript/framed-text.ts";
import { frame } from "../transcript/quote.ts";
import { type Original, originalsIn } from "../transcript/transcript.ts";
import type { Claim } from "./claims.ts";
import { isToolsOutput, modeExcerpt } from "./kept-from-results.ts";
import { wasRefused } from "./plans.ts";
import type { SummarySource } from "./source.ts";

const HEADING = "Modes, as last announced:";

interface Announcement {
  original: Original;
  /** True for plan mode, and false for any other mode. */
  planning: boolean;
  /** True if the announcement was found inside a tool result, where a file could have faked it. */
  unsure: boolean;
  text: string;
}

/**
 * The last trusted announcement of each mode. Later ones from inside tool results are shown beside it, never instead.
 */
export function modeClaims(source: SummarySource): Claim[] {
  const all = originalsIn(source.transcript.messages).flatMap((original) => announcementIn(original, source));
  return [...groupBy(all, ({ planning }) => planning).values()].flatMap((ofMode) => {
    const lastTrusted = ofMode.findLastIndex(({ unsure }) => !unsure);
    return ofMode
      .slice(Math.max(0, lastTrusted))
      .filter(({ original }) => original.message.index < source.messages.length)
      .map(({ text, unsure, original }) => ({
        heading: HEADING,
        from: [original],
        texts: [text],
        rank: unsure ? 10 : 11,
        relevance: 0,
      }));
  });
}

function announcementIn(original: Original, source: SummarySource): Announcement[] {
  const { call, message } = original;
  const n = message.number;
  const inResult = isToolsOutput(original);
  if (inResult && call?.kind === "plan") {
    if (wasRefused(call)) return [];
    const state = /^enter/i.test(call.part.tool) ? "is active since" : "ended at";
    return [{ original, planning: true, unsure: false, text: `Plan mode ${state} message ${n} (${labelCall(call)}).` }];
  }
  const mode = inResult ? source.framedText().get(original)?.mode : announcedMode(original);
  if (!mode) return [];
  const text = inResult
    ? `${labelCall(call, 80)} printed: ${frame("tool_text", mode, { n })}`
    : frame("host_text", modeExcerpt(mode, original), { n });
  return [{ original, planning: isAboutPlanning(mode), unsure: inResult, text }];
}
