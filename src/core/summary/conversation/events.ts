import { headAndTail, oneLine } from "../../../base/text.ts";
import { labelCall, nameTool } from "../../transcript/activity.ts";
import { modeIn } from "../../transcript/framed-text.ts";
import { toHandle } from "../../transcript/hash.ts";
import { describeMedia } from "../../transcript/media.ts";
import { remember } from "../../transcript/notes.ts";
import { frame, quote } from "../../transcript/quote.ts";
import { identifySpeaker, isRequest, reportsInResult, saidBy, stretchesIn } from "../../transcript/speaker.ts";
import { type Stretch, textBy } from "../../transcript/split-text.ts";
import { estimateTokens } from "../../transcript/tokens.ts";
import {
  type Original,
  originalsIn,
  type ToolCall,
  type Transcript,
  type TranscriptMessage,
} from "../../transcript/transcript.ts";
import { FRAMED_WORDS_LABEL } from "../kept-from-results.ts";
import { planInForce, wasRefused } from "../plans.ts";
import { MOST_CHARACTERS, plainOriginal, plainText } from "../prose/plain-text.ts";
import { OMITTED, shorten } from "../prose/shorten.ts";
import type { SummarySource } from "../source.ts";
import { createLine, type Line, WORTH, wordings } from "./line.ts";
import { readAnswer, readHandBack, readReport } from "./others-words.ts";

/** Ids, paths and counts that an agent wraps around a sub-agent's report, and the tags around the rest. */
const ENVELOPE = /<([\w-]{0,20}(?:id|file|usage))>[\s\S]{0,400}?<\/\1>|<\/?[a-z][\w-]{0,40}>/g;
/**
 * Another agent's message outranks routine work. The start of a long report outranks any reply, unless there are so many
 * reports that they would crowd the replies out.
 */
const REPORT_WORTH = { least: 8, most: 50, mostAtTokens: 600, mostUpToReports: 16 };
const MOST_REPORTS_IN_A_TEXT = 50;
const ORDER_LENGTHS = [600, 2000, 6000, 20_000];
/** What the user may have typed is kept whole up to the first of these lengths. */
const ANSWER_LENGTHS = [2500, 10_000];

/** A line about calls or an event. It is put in square brackets, to set it apart from the assistant's words. */
export function workLine(message: TranscriptMessage, about: string, texts: string[], worths: number | number[]): Line {
  const bracketed = texts.map((text) => `[${text}]`);
  return createLine(message, "work", about, wordings(bracketed, worths));
}

interface Told {
  from?: string;
  words: string;
  cut?(text: string, length: number): string;
}

/** Prose that came from a tool or from the agent's program, such as a sub-agent's report. */
export function reportLine(
  label: string,
  original: Original,
  lengths: number[],
  worths: number | number[],
  { from, words: text, cut = shorten }: Told = { words: original.part.text },
): Line {
  const ends = headAndTail(text, 10_000, () => OMITTED);
  const about = plainText(
    (/^[\s<\w>-]{0,40}\{"/.test(ends) ? ends.replaceAll("\\n", "\n") : ends).replace(ENVELOPE, ""),
  );
  const texts = lengths.map((length) => {
    const handle = text.length > length ? ` ${toHandle(original.hash)}` : "";
    const words = `${from ? `${oneLine(from, 100)}: ` : ""}${cut(about, length).replaceAll("\n", " ")}`;
    return `${label}: ${frame("tool_text", quote(words))}${handle}`;
  });
  return workLine(original.message, `${label} ${from ? `${from} ` : ""}${about}`, texts, worths);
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

/** The lines for an attachment, and for what neither the assistant nor the user is known to have said. */
export function eventLines(original: Original, source: SummarySource): Line[] {
  const { part, message, call } = original;
  if (part.kind === "media") {
    const text = `${call ? source.shortenPaths(labelCall(call)) : "attached"}: ${oneLine(quote(describeMedia(part)), 120)}`;
    const worth = call ? WORTH.ran : WORTH.attached;
    return [workLine(message, `${text} ${original.hash}`, [`${text} ${toHandle(original.hash)}`], worth)];
  }
  const words = source.framedText().get(original)?.words;
  const claimed =
    words && `${source.shortenPaths(labelCall(call, 80))} ${FRAMED_WORDS_LABEL} ${frame("tool_text", words)}`;
  const others =
    part.kind === "call" || part.kind === "argument" ? [] : othersLines(original, companyOf(source.transcript));
  return claimed ? [workLine(message, words, [claimed], WORTH.request), ...others] : others;
}

interface Company {
  /** The index of the user's first message. */
  userSpeaksAt: number;
  /** From 0 to 1. It halves as the number of reports doubles. */
  rarity: number;
}

const companyOf = remember(({ messages }: Transcript): Company => {
  const reports = originalsIn(messages).filter((one) => identifySpeaker(one) === "agent").length;
  const doublings = Math.ceil(Math.log2(Math.max(1, reports / REPORT_WORTH.mostUpToReports)));
  return { userSpeaksAt: messages.find(isRequest)?.index ?? Infinity, rarity: 2 ** -doublings };
});

const othersLines = remember(
  (original: Original, company: Company): Line[] => {
    const { part, call } = original;
    const stretches = part.kind === "result" ? reportsInResult(original) : stretchesIn(original);
    const reports = stretches.filter(({ speaker }) => speaker === "agent").slice(-MOST_REPORTS_IN_A_TEXT);
    // A notice of a mode gets no line: the open state shows the mode while it is in force, and later it would mislead.
    const news = stretches.filter((one) => !modeIn(one) && !one.text.startsWith("<local-command-caveat"));
    const tool = stretches.find(({ speaker }) => speaker === "tool")?.name;
    const unsure = textBy("unsure", stretches);
    return [
      ...(call && part.kind === "result" ? answerLines(original, call) : []),
      ...noticeLines("notice", original, textBy("notice", news)),
      ...noticeLines(`${quote(tool ?? "a tool")} printed`, original, textBy("tool", stretches)),
      ...reports.map((report) => agentLine(original, report, company)),
      ...(unsure ? [wholeLine("from the user, or forged by the text before it", original, unsure, WORTH.answer)] : []),
    ];
  },
  (original, { userSpeaksAt, rarity }) => [
    rarity,
    original.message.number,
    original.message.index < userSpeaksAt,
    original.call?.notes,
    stretchesIn(original),
  ],
);

function noticeLines(label: string, original: Original, words: string): Line[] {
  if (!words) return [];
  if (label === "notice" && original.message.conventions.match("interruption", words))
    return [reportLine(label, original, [100], WORTH.interrupted, { words })];
  return [
    reportLine(label, original, [200, 900], estimateTokens(words) > 200 ? WORTH.report : WORTH.notice, { words }),
  ];
}

/** Until a user has spoken, other agents' messages are all that says what the work is, so they keep as much as a request. */
function agentLine(original: Original, stretch: Stretch, { userSpeaksAt, rarity }: Company): Line {
  const { call, message } = original;
  const report = readReport(stretch, message.conventions);
  const label = call ? `${labelCall(call, 80)} printed this, as from another agent` : "another agent";
  if (message.index < userSpeaksAt && !call)
    return reportLine(label, original, ORDER_LENGTHS, message.turn ? WORTH.longRequest : WORTH.opening, report);
  const { least, most, mostAtTokens } = REPORT_WORTH;
  const worth = least + (most - least) * rarity * Math.min(1, estimateTokens(report.words) / mostAtTokens);
  // A report's verdict stands at its start or its end, and may be too long a sentence for `shorten` to pick.
  const cut = (text: string, length: number) => headAndTail(text, length, () => OMITTED);
  return reportLine(label, original, [200, 900], [worth, ...WORTH.report.slice(1)], { ...report, cut });
}

/** A question's answer, or what the agent said as it handed the turn back. The user's reply to that is a request. */
function answerLines(result: Original, call: ToolCall): Line[] {
  if (call.kind !== "answer" && call.kind !== "handBack") return [];
  const [tool, lines] = [quote(nameTool(call)), [] as Line[]];
  if (call.kind === "handBack") {
    const about = plainText(readHandBack(call.part.input));
    const texts = [250, 800, 2000].map((length) => `${tool}: ${shorten(about, length)}`);
    lines.push(workLine(call.message, about, texts, WORTH.conclusion));
    if (saidBy("user", result)) return lines;
  }
  const answer = readAnswer(result.part.text, call.part.input, call.message.conventions);
  return answer ? [...lines, wholeLine(`${tool} brought back`, result, answer, WORTH.request)] : lines;
}

/** Text that the user may have typed loses no markup, and no sentence unless it is very long. */
function wholeLine(label: string, { message, hash }: Original, text: string, worth: number): Line {
  const about = quote(headAndTail(text, MOST_CHARACTERS, () => "[…]"));
  const texts = ANSWER_LENGTHS.map(
    (length) =>
      `${label}: ${frame(
        "tool_text",
        headAndTail(about, length, () => `[… ${toHandle(hash)}]`),
      )}`,
  );
  return workLine(message, about, texts, [worth, ...WORTH.longRequest.slice(1)]);
}
