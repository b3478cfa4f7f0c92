import { remember } from "../../transcript/notes.ts";
import { identifySpeaker, isRequest, saidBy } from "../../transcript/speaker.ts";
import { estimateTokens } from "../../transcript/tokens.ts";
import type { Original, TranscriptMessage } from "../../transcript/transcript.ts";
import { plainOriginal } from "../prose/plain-text.ts";
import { sentencesIn, shorten } from "../prose/shorten.ts";
import type { SummarySource } from "../source.ts";
import { createLine, type Line, WORTH, wordings } from "./line.ts";

const LENGTHS = [250, 800, 2000, 10_000];
/** Text between calls that is longer than this usually reports something, so it is treated as a conclusion. */
const LONGEST_REMARK = 600;
/** A remark of this many tokens usually says what was found, and a shorter one only what comes next. */
const FINDING_TOKENS = 50;
/**
 * A user message this short, such as "yes" or "do 2", needs the reply before it, so that reply gets a higher priority.
 */
const SHORT_ANSWER_TOKENS = 12;
const PROPOSAL_WEIGHT = 2.5;

/** The line for something that the assistant said. */
export function replyLine(original: Original, { transcript }: SummarySource): Line[] {
  return tellReply(original, transcript.messages[original.message.index + 1]);
}

const isShortAnswer = (original: Original) =>
  identifySpeaker(original) === "user" && estimateTokens(saidBy("user", original)) <= SHORT_ANSWER_TOKENS;
/** Whether this answers calls that the reply before it wrote as text. */
const holdsOutput = (message?: TranscriptMessage) =>
  Boolean(message?.originals.some((one) => identifySpeaker(one) === "tool")) && !(message && isRequest(message));

const tellReply = remember(
  (original: Original, next: TranscriptMessage | undefined): Line[] => {
    const about = plainOriginal(original);
    return about ? [createLine(original.message, "words", about, replyWordings(about, original.message, next))] : [];
  },
  ({ message }, next) => [message.number, next?.role, next?.originals.some(isShortAnswer), holdsOutput(next)],
);

function replyWordings(about: string, message: TranscriptMessage, next?: TranscriptMessage): Line["wordings"] {
  // What the assistant says as it hands back to the user is a conclusion; what it says between calls is a remark.
  const concludes =
    next?.role !== "assistant" && !holdsOutput(next) && !message.originals.some(({ part }) => part.kind === "call");
  if (!concludes && about.length <= LONGEST_REMARK) return remarkWordings(about);

  const answered = next?.originals.some(isShortAnswer);
  const worths = WORTH.conclusion.map((worth, level) => (answered && level < 2 ? worth * PROPOSAL_WEIGHT : worth));
  const texts = LENGTHS.map((length) => shorten(about, length));
  return wordings(texts, worths);
}

/** A remark often states a finding and then announces the next call, so its shorter wording drops the last sentence. */
function remarkWordings(remark: string): Line["wordings"] {
  const last = sentencesIn(remark.slice(remark.lastIndexOf("\n") + 1)).at(-1) ?? "";
  const finding = remark.slice(0, -last.length).trimEnd();
  const { least, most } = WORTH.remark;
  const scoreByLength = (tokens: number) => least + (most - least) * Math.min(1, tokens / FINDING_TOKENS) ** 2;
  const [findingTokens, lastTokens] = [estimateTokens(finding), estimateTokens(last)];
  const lastWorth =
    /[:：]$/.test(last) && lastTokens < FINDING_TOKENS / 2 ? WORTH.announcement : scoreByLength(lastTokens);
  if (!finding) return wordings([remark], lastWorth);
  const findingWorth = scoreByLength(findingTokens + Math.max(findingTokens, lastTokens));
  return wordings([finding, remark], [findingWorth, Math.min(findingWorth, lastWorth)]);
}
