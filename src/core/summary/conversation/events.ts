import { oneLine, slice } from "../../../base/text.ts";
import { labelCall } from "../../transcript/activity.ts";
import { framedTextIn } from "../../transcript/framed-text.ts";
import { toHandle } from "../../transcript/hash.ts";
import { describeMedia } from "../../transcript/media.ts";
import { remember } from "../../transcript/notes.ts";
import { frame, quote } from "../../transcript/quote.ts";
import { identifySpeaker } from "../../transcript/speaker.ts";
import type { Original, ToolCall, TranscriptMessage } from "../../transcript/transcript.ts";
import { FRAMED_WORDS_LABEL } from "../kept-from-results.ts";
import { planInForce, wasRefused } from "../plans.ts";
import { plainOriginal, plainText } from "../prose/plain-text.ts";
import { shorten } from "../prose/shorten.ts";
import type { SummarySource } from "../source.ts";
import { createLine, type Line, WORTH, wordings } from "./line.ts";

/** Ids, paths and counts that an agent wraps around a sub-agent's report, and the tags around the rest. */
const ENVELOPE = /<([\w-]{0,20}(?:id|file|usage))>[\s\S]{0,400}?<\/\1>|<\/?[a-z][\w-]{0,40}>/g;

/** A line about calls or an event. It is put in square brackets, to set it apart from the assistant's words. */
export function workLine(message: TranscriptMessage, about: string, texts: string[], worths: number | number[]): Line {
  const bracketed = texts.map((text) => `[${text}]`);
  return createLine(message, "work", about, wordings(bracketed, worths));
}

/** Prose that came from a tool or from the agent's program, such as a sub-agent's report. */
export function reportLine(label: string, original: Original, lengths: number[], worths: number | number[]): Line {
  const { text } = original.part;
  const start = slice(text, 0, 10_000);
  const about = plainText(
    (/^[\s<\w>-]{0,40}\{"/.test(start) ? start.replaceAll("\\n", "\n") : start).replace(ENVELOPE, ""),
  );
  const texts = lengths.map((length) => {
    const handle = text.length > length ? ` ${toHandle(original.hash)}` : "";
    return `${label}: ${frame("tool_text", quote(shorten(about, length).replaceAll("\n", " ")))}${handle}`;
  });
  return workLine(original.message, `${label} ${about}`, texts, worths);
}

/**
 * The line for a call that proposes a plan. An open plan is printed in the open state, so only its title is given here,
 * as for a plan that was refused or replaced. The latest plan gets its text here once it is no longer open.
 */
export function planLine(call: ToolCall, source: SummarySource): Line[] {
  const [plan] = call.arguments;
  if (!plan) return [];
  const about = plainOriginal(plan);
  const { latest, open } = planInForce(source);
  const title = `${oneLine(about.split("\n", 1)[0] ?? "", 120)} ${toHandle(plan.hash)}`;
  if (call === latest && !open) {
    const texts = [title, ...[800, 3000].map((length) => `${shorten(about, length)} ${toHandle(plan.hash)}`)];
    const labelled = texts.map((text) => `planned: ${text}`);
    return [workLine(call.message, about, labelled, WORTH.plan)];
  }
  const fate = call === latest ? "see the open state" : wasRefused(call) ? "refused" : "replaced since";
  return [workLine(call.message, title, [`planned (${fate}): ${title}`], WORTH.plan)];
}

/** The line for an attachment, for a notice from the agent's program, or for words that came inside a result. */
export function eventLines(original: Original, source: SummarySource): Line[] {
  const { part, message, call } = original;
  if (part.kind === "media") {
    const text = `${call ? source.shortenPaths(labelCall(call)) : "attached"}: ${oneLine(quote(describeMedia(part)), 120)}`;
    const worth = call ? WORTH.ran : WORTH.attached;
    return [workLine(message, `${text} ${original.hash}`, [`${text} ${toHandle(original.hash)}`], worth)];
  }
  const words = part.kind === "result" && source.framedText().get(original)?.words;
  if (words) {
    const text = `${source.shortenPaths(labelCall(call, 80))} ${FRAMED_WORDS_LABEL} ${frame("tool_text", words)}`;
    return [workLine(message, words, [text], WORTH.request)];
  }
  // A notice of a mode gets no line: the open state shows the mode while it is in force, and later it would mislead.
  if (
    identifySpeaker(original) !== "notice" ||
    framedTextIn(original).mode ||
    /^\s*<local-command-caveat/.test(part.text)
  )
    return [];
  return [noticeLine(original)];
}

const noticeLine = remember(
  (notice: Original) => reportLine("notice", notice, [200, 900], notice.tokens > 200 ? WORTH.report : WORTH.notice),
  ({ message }) => [message.number],
);
