import { finalResult } from "../../transcript/background.ts";
import { saidBy } from "../../transcript/speaker.ts";
import { estimateTokens } from "../../transcript/tokens.ts";
import { type Original, originalsIn, type ToolCall, type TranscriptMessage } from "../../transcript/transcript.ts";
import { type Claim, chooseWordings } from "../claims.ts";
import { type SummarySource, scoreRecency } from "../source.ts";
import type { Written } from "../trace-quotes.ts";
import { digestCalls } from "./digest.ts";
import { eventLines } from "./events.ts";
import { foldRepeats } from "./fold-repeats.ts";
import { type Line, type Place, WORTH } from "./line.ts";
import { replyLine } from "./replies.ts";
import { requestLines } from "./requests.ts";
import { type Row, shareRows, writeRows } from "./rows.ts";
import { type Found, shareFindings } from "./share-findings.ts";
import { splitIntoSpans } from "./spans.ts";

/**
 * The summary has at most one row for this many tokens of budget. A row's heading and frames take about a tenth of it.
 */
const TOKENS_FOR_EACH_ROW = 280;
/** The user's words are chosen first, up to this share of the budget. The rest is for the replies and the work. */
const REQUEST_SHARE = 0.7;
/**
 * Routine lines are added only up to this total size, since every token of a summary is paid for on every later call.
 */
const ROUTINE_UP_TO_TOKENS = 4000;
/** The oldest line is worth this share of what the same line would be at the end. */
const OLDEST_SHARE = 0.6;
const GIST_LENGTH = 280;
/**
 * User messages that did not fit in `REQUEST_SHARE` compete for the remaining room with their priority multiplied by
 * this, which makes it about that of a conclusion.
 */
const EXCESS_REQUEST_WEIGHT = 1 / 12;
const MOST_TRIES_TO_FIT = 4;

/** A row as it is written, with the indices of its first message and of the one after its last. */
export interface ToldRow extends Written {
  start: number;
  end: number;
  omitsRequest: boolean;
}

export interface Telling {
  rows: ToldRow[];
  /** The opening of the request that is still in progress, where the rows hold it. */
  latest?: { message: Place; text: string };
}

/** Writes the summary's account of the conversation, span by span, within a budget in tokens. */
export function tellConversation(source: SummarySource, budget: number): Telling {
  const { lines: requests, latest } = requestLines(source, budget);
  const found = shareFindings(source);
  const spans = splitIntoSpans(source.messages).map((messages) => ({
    messages,
    lines: linesOfSpan(messages, { requests, found }, source),
  }));
  const rows = shareRows(
    foldRepeats(spans, latest, budget * REQUEST_SHARE),
    Math.max(1, Math.floor(budget / TOKENS_FOR_EACH_ROW)),
  );
  const lines = rows.flatMap((row) => row.lines);
  const focus = new Map(lines.map((line) => [line, source.relevance(line.about)]));

  /**
   * Makes a claim for each line, from the wordings to which `rankWording` gives a rank. It returns false for the
   * others.
   */
  const claims = (rankWording: (worth: number, line: Line) => number | false) =>
    new Map(
      lines.map((line): [Line, Claim] => {
        const age = OLDEST_SHARE + (1 - OLDEST_SHARE) * scoreRecency(line.message, source);
        const ranks = line.wordings.map(({ worth }) => rankWording(worth, line));
        const rank = ranks.slice(0, ranks.findLastIndex(Boolean) + 1).map((one) => Number(one) * age);
        const texts = line.wordings.slice(0, rank.length).map(({ text }) => text);
        return [line, { rank, texts, relevance: focus.get(line) ?? 0 }];
      }),
    );
  const isTyped = (worth: number) => worth >= WORTH.request;
  const userWords = claims((worth) => isTyped(worth) && worth);
  const substance = claims((worth, line) =>
    isTyped(worth) ? worth * EXCESS_REQUEST_WEIGHT : Boolean(worth > WORTH.routine || focus.get(line)) && worth,
  );
  const withRoutine = claims((worth) => !isTyped(worth) && worth);

  const write = (room: number) => {
    let chosen = new Map(Array.from(latest, (line) => [line, line.wordings[0]?.text ?? ""]));
    chosen = chooseWordings(userWords, room * REQUEST_SHARE, chosen);
    const bare = rows.filter((row) => !row.lines.some((line) => chosen.has(line)));
    chosen = chooseWordings(new Map(bare.flatMap(gistOfRow)), room, chosen);
    chosen = chooseWordings(substance, room, chosen);
    chosen = chooseWordings(withRoutine, Math.min(room, ROUTINE_UP_TO_TOKENS), chosen);
    return { chosen, texts: writeRows(rows, source.times, (line) => chosen.get(line)) };
  };
  // What the headings and frames take depends on what is chosen, so it is measured and the choice made again.
  let room = budget - estimateTokens(writeRows(rows, source.times, () => undefined).join("\n"));
  for (let tries = 1; ; tries++) {
    const { chosen, texts } = write(room);
    const excess = estimateTokens(texts.join("\n")) - budget;
    if (excess <= 0 || tries === MOST_TRIES_TO_FIT) {
      const [opening] = latest;
      return {
        rows: rows.map((row, index) => toToldRow(row, { text: texts[index] ?? "", chosen }, source)),
        latest: opening && { message: opening.message, text: chosen.get(opening) ?? "" },
      };
    }
    room -= excess * tries + 10;
  }
}

function toToldRow(
  { messages, lines }: Row,
  { text, chosen }: { text: string; chosen: Map<Line, string> },
  source: SummarySource,
): ToldRow {
  const start = messages[0]?.index ?? 0;
  const told = lines.filter((line) => chosen.has(line));
  const pieces = told.map((line) => ({ text: chosen.get(line) ?? "", from: sourcesOf(line, source) }));
  const omitsRequest = lines.some((line) => line.kind === "request" && !chosen.has(line));
  return { text, pieces, start, end: start + messages.length, omitsRequest };
}

function linesOfSpan(
  messages: TranscriptMessage[],
  { requests, found }: { requests: Map<Original, Line>; found: Map<ToolCall, Found> },
  source: SummarySource,
): Line[] {
  const originals = originalsIn(messages);
  const said = originals.flatMap((original) => {
    const spoken = original.part.kind === "text" && original.message.role === "assistant";
    const request = requests.get(original);
    return spoken ? replyLine(original, source) : [...eventLines(original, source), ...(request ? [request] : [])];
  });
  const calls = originals.flatMap(({ part, call }) => (part.kind === "call" && call ? [call] : []));
  return [...said, ...digestCalls(calls, source, found)].sort((a, b) => a.message.index - b.message.index);
}

/** A line is written from its message, and one about calls also from their results. */
function sourcesOf({ kind, message: { index } }: Line, { transcript, messages }: SummarySource): Original[] {
  const originals = messages[index]?.originals.filter(({ part }) => part.kind !== "media") ?? [];
  if (kind === "request") return originals.filter((original) => saidBy("user", original));
  if (kind === "words") return originals.filter(({ part }) => part.kind === "text");
  return originals.flatMap((original) => {
    const { part, call, message } = original;
    if (part.kind === "call" && call) return [original, finalResult(call, transcript, messages.length) ?? []].flat();
    return part.kind === "text" && message.role === "assistant" ? [] : original;
  });
}

/** The best of a row's short wordings, so that no row is a bare heading. */
function gistOfRow({ lines }: Row): [Line, Claim][] {
  const firsts = lines.flatMap((line) => line.wordings.slice(0, 1).map((wording) => ({ line, ...wording })));
  const excess = ({ text }: { text: string }) => Math.max(0, text.length - GIST_LENGTH);
  const [best] = firsts.sort((a, b) => excess(a) - excess(b) || b.worth - a.worth);
  return best ? [[best.line, { texts: [best.text], rank: -best.text.length, relevance: 0 }]] : [];
}
