import { oncePerObject } from "../../base/once-per-value.ts";
import { keepLetters } from "../../base/text.ts";
import type { Compaction, ReminderSource } from "../../core/policy/cut.ts";
import { type Layout, originalsShown } from "../../core/policy/layout.ts";
import type { RecallTools } from "../../core/transcript/pointer.ts";
import { BYTES_PER_TOKEN, estimateTokens } from "../../core/transcript/tokens.ts";
import type { Transcript, TranscriptMessage } from "../../core/transcript/transcript.ts";
import type { FoundOriginal } from "../../store/store.ts";
import type { Archive } from "../engine.ts";
import type { Reach } from "../reach/reach.ts";
import { chooseExcerpts, type Sentence, saysSomething } from "./choose-excerpts.ts";
import { findRelevant } from "./find-relevant.ts";
import type { Purpose } from "./read-purpose.ts";
import { readQuery } from "./read-query.ts";
import { readSource } from "./read-source.ts";
import { frameExcerpt, headingFor, readDate } from "./write-reminder.ts";

export interface ReminderOptions {
  /** It admits nothing that was taken back. The request itself is stored already, so a search finds its words too. */
  reach: Reach;
  transcript: Transcript;
  /** The message in which the user has just spoken. */
  message: TranscriptMessage;
  /** The view that will be sent. */
  layout: Layout;
  /** What the reminders in that view show. */
  standing: ReminderSource[];
  /** The most that the text may take, by `estimateTokens`. */
  tokens: number;
  /** Unset where the model has no recall tools. */
  tools?: RecallTools;
  now: number;
  /** It is aborted once the request has gone on without. */
  signal: AbortSignal;
}

/** New work seldom turns on the past, and its reminder is paid for in every call until a cut. */
const SHARE_OF_BUDGET: Record<Purpose, number> = { inquiry: 1, request: 0.4, remark: 0.25 };
const LONGEST_DATE = "by 2000-01-01";

/** The passages that bear on what the user has just said, and that the view lacks. Undefined where there are none. */
export async function composeReminder(
  { store, conventions }: Archive,
  options: ReminderOptions,
): Promise<{ text: string; sources: ReminderSource[] } | undefined> {
  const { reach, transcript, message, tokens, tools, now, signal } = options;
  const query = readQuery(transcript, message);
  if (!query) return undefined;
  const sourceOf = oncePerObject((original: FoundOriginal) => readSource(original, { transcript, conventions, reach }));
  const view = readView(options);
  const asked = new Set(message.originals.map(({ hash }) => hash));
  const ignores = (original: FoundOriginal) => asked.has(original.hash) || !sourceOf(original);
  const { clues, passages } = await findRelevant(
    { store, reach, now, signal, message: message.number, ignores, isShown: view.holdsWhole },
    query,
  );

  const heading = headingFor(tools);
  const excerpts = chooseExcerpts(passages, {
    clues,
    budget: tokens * BYTES_PER_TOKEN * SHARE_OF_BUDGET[query.purpose] - Buffer.byteLength(heading),
    headingSize(original, sentence) {
      const source = sourceOf(original);
      const sentences = [{ ...sentence, text: "" }];
      return source ? Buffer.byteLength(frameExcerpt({ original, sentences }, source, LONGEST_DATE)) + 3 : 0;
    },
    isWanted: (sentence, original) =>
      Boolean(sourceOf(original)?.speakerOf(sentence.start, sentence.start + sentence.text.length)) &&
      !view.holds(sentence, original),
  });

  const framed = await Promise.all(
    excerpts.map(async (excerpt) => {
      const source = sourceOf(excerpt.original);
      return {
        ...excerpt,
        text: source && frameExcerpt(excerpt, source, await readDate(store, transcript, excerpt.original, source)),
      };
    }),
  );
  // Masking can lengthen a text. The excerpts that are worth least come last.
  const write = (some: typeof framed) => [heading, ...some.map(({ text }) => text)].join("\n");
  while (framed.length && estimateTokens(write(framed)) > tokens) framed.pop();
  if (!framed.length) return undefined;
  framed.sort((a, b) => a.original.at - b.original.at || a.holding - b.holding);
  const sources = framed.flatMap(({ original, sentences }) => toSources(original, sentences));
  return { text: write(framed), sources };
}

/** One source for each run of sentences. */
function toSources({ hash, text }: FoundOriginal, sentences: Sentence[]): ReminderSource[] {
  const runs: ReminderSource[] = [];
  for (const { start, text: own } of sentences) {
    const last = runs.at(-1);
    if (last && !saysSomething(text.slice(last.end, start))) last.end = start + own.length;
    else runs.push({ hash, start, end: start + own.length });
  }
  return runs;
}

const lettersInSummary = oncePerObject(({ summary }: Compaction) => keepLetters(summary));
/** A shorter sentence, such as "Yes.", says something else in each place where it stands. */
const LEAST_TO_REPEAT = 20;

/** Tells what the model can read already. */
function readView({ layout, standing }: ReminderOptions) {
  const shown = originalsShown(layout);
  const whole = new Set(shown.flatMap((original) => (layout.edited.has(original) ? [] : [original.hash])));
  const texts = [
    layout.pinned ?? "",
    ...layout.reminders.map(({ text }) => text),
    ...shown.flatMap(
      (original) => layout.edited.get(original)?.text ?? (original.part.kind === "media" ? [] : original.part.text),
    ),
  ];
  return {
    holdsWhole: ({ hash }: FoundOriginal) => whole.has(hash),
    holds({ text, start }: Sentence, { hash }: FoundOriginal): boolean {
      if (standing.some((one) => one.hash === hash && one.start < start + text.length && start < one.end)) return true;
      if (text.length < LEAST_TO_REPEAT) return false;
      const isSummarised = layout.compaction && lettersInSummary(layout.compaction).includes(keepLetters(text));
      return isSummarised || texts.some((one) => one.includes(text));
    },
  };
}
