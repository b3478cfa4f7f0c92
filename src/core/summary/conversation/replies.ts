import { sum } from "../../../base/lists.ts";
import { freshness, tellingWords } from "../../findings/fresh-words.ts";
import { remember } from "../../transcript/notes.ts";
import { identifySpeaker, isRequest, saidBy } from "../../transcript/speaker.ts";
import { estimateTokens } from "../../transcript/tokens.ts";
import type { Original, Transcript, TranscriptMessage } from "../../transcript/transcript.ts";
import { plainOriginal } from "../prose/plain-text.ts";
import { sentencesIn, shorten } from "../prose/shorten.ts";
import type { SummarySource } from "../source.ts";
import { createLine, type Line, WORTH, wordings } from "./line.ts";

const LENGTHS = [250, 800, 2000, 10_000];
/** Text between calls that is longer than this usually reports something, so it is treated as a conclusion. */
const LONGEST_REMARK = 600;
/** With this many new words a remark usually says what was found or decided, and a sentence has a part in that. */
const FRESH_WORDS = { remark: 8, sentence: 2 };
/**
 * A user message this short, such as "yes" or "do 2", needs the reply before it, so that reply gets a higher priority.
 */
const SHORT_ANSWER_TOKENS = 12;
const PROPOSAL_WEIGHT = 2.5;

const isShortAnswer = (original: Original) =>
  identifySpeaker(original) === "user" && estimateTokens(saidBy("user", original)) <= SHORT_ANSWER_TOKENS;
/** Whether this answers calls that the reply before it wrote as text. */
const holdsOutput = (message?: TranscriptMessage) =>
  Boolean(message?.originals.some((one) => identifySpeaker(one) === "tool")) && !(message && isRequest(message));

/** The line for something that the assistant said. */
export const replyLine = remember(
  (original: Original, { transcript }: SummarySource): Line[] => {
    const { message } = original;
    const about = plainOriginal(original);
    return about ? [createLine(message, "words", about, replyWordings(about, message, transcript))] : [];
  },
  ({ message }, { transcript }) => [message.number, message.node, transcript.messages[message.index + 1]?.node],
);

function replyWordings(about: string, message: TranscriptMessage, transcript: Transcript): Line["wordings"] {
  const next = transcript.messages[message.index + 1];
  // What the assistant says as it hands back to the user is a conclusion; what it says between calls is a remark.
  const concludes =
    next?.role !== "assistant" && !holdsOutput(next) && !message.originals.some(({ part }) => part.kind === "call");
  if (!concludes && about.length <= LONGEST_REMARK)
    return remarkWordings(about, (text) => sum(tellingWords(text), (word) => freshness(transcript, word, message)));

  const answered = next?.originals.some(isShortAnswer);
  const worths = WORTH.conclusion.map((worth, level) => (answered && level < 2 ? worth * PROPOSAL_WEIGHT : worth));
  const texts = LENGTHS.map((length) => shorten(about, length));
  return wordings(texts, worths);
}

/**
 * A remark is worth what is new in it. One that only announces the next call, or reports the twentieth commit, is in words
 * that the assistant has used before. Its shorter wording ends after the last sentence with new ones.
 */
function remarkWordings(remark: string, countFresh: (text: string) => number): Line["wordings"] {
  const { least, most } = WORTH.remark;
  const worthOf = (text: string) => least + (most - least) * Math.min(1, countFresh(text) / FRESH_WORDS.remark);
  const sentences = remark.split("\n").flatMap(sentencesIn);
  const last = sentences.findLast((sentence) => countFresh(sentence) >= FRESH_WORDS.sentence) ?? remark;
  const end = remark.lastIndexOf(last) + last.length;
  const worth = worthOf(remark);
  return wordings([remark.slice(0, end), remark], [worth, Math.min(worth, worthOf(remark.slice(end)))]);
}
