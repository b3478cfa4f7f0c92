import * as z from "zod";
import { CONVENTIONS } from "../../../agents/traits.ts";
import { parseConfig } from "../../../base/config/parse-config.ts";
import { errorMessage } from "../../../base/errors.ts";
import { asText } from "../../../base/json.ts";
import { sum } from "../../../base/lists.ts";
import { hashText } from "../../../core/transcript/hash.ts";
import { estimateTokens } from "../../../core/transcript/tokens.ts";
import { runModelsTool } from "../../../engine/recall/tools.ts";
import type { Store } from "../../../store/store.ts";
import type { LiveModel } from "../live-model.ts";
import { askForList, askModel, type Task } from "./ask-model.ts";
import type { Exam } from "./prepare-exam.ts";
import type { SavedWork } from "./saved-work.ts";

export const SOURCES = ["whole history", "view", "view with recall", "own summary"] as const;
type Source = (typeof SOURCES)[number];

/** Questions go in batches, since each call has to read the record. */
const BATCH = 10;
/** About what an agent's own summary takes, and what a model writes for one question. */
const TOKENS = { summary: 4000, question: 100, recalled: 20_000 };

const QUESTIONS = z.array(z.object({ question: z.string().min(1), answer: z.coerce.string() })).min(1);
type Question = z.infer<typeof QUESTIONS>[number];

/** How one batch of questions went, from one source. `tokens` is what the model read to answer it. */
export interface Mark {
  source: Source;
  asked: number;
  right: number;
  tokens: number;
}

const TASKS = {
  questions: (count: number) =>
    `Write ${count} questions that someone who carries this session on might need answered: what the user asked for or ruled out, what was decided and why, what was tried, and exact names, values and results in the tools' output. Spread them evenly from the start to the end. Each must stand alone, and have one short answer that the record states and that nobody could guess. Reply with only a JSON list of objects with the keys "question" and "answer".`,
  summary:
    "Write a summary of at most 3,000 words from which an agent could carry this session on without the record: the user's requests and rules, decisions, files, results, errors, and what is left to do.",
  answers: (questions: Question[], hasTools: boolean) =>
    `Answer each question in a few words, or with "unknown".${hasTools ? " Use the tools for what the record has left out; you can make many calls at once." : ""} Reply with only a JSON list of ${questions.length} strings, in order.\n\n${JSON.stringify(questions.map(({ question }) => question))}`,
  grades: (cases: unknown[]) =>
    `Grade the candidates of each question against its answer. One is right if it says the same in substance. Reply with only a JSON list that has, for each question in order, a list of ${SOURCES.length} booleans.\n\n${JSON.stringify(cases)}`,
};

export const countSteps = (questions: number): number => 2 + Math.ceil(questions / BATCH) * (SOURCES.length + 1);

/** About what an exam costs if nothing is read from a cache. */
export function estimateCost(live: LiveModel, exam: Exam, questions: number): number {
  const [whole, view] = [estimateTokens(exam.whole), estimateTokens(exam.view)];
  const reads = [whole, view, view, view + TOKENS.recalled, TOKENS.summary, BATCH * TOKENS.question * SOURCES.length];
  const batch = sum(reads, (tokens) => live.costOf(tokens, BATCH * TOKENS.question));
  const opening = live.costOf(whole, questions * TOKENS.question) + live.costOf(whole, TOKENS.summary);
  return opening + Math.ceil(questions / BATCH) * batch;
}

/** A question is about one session, which the default settings keep a search to. */
const EXAM_SETTINGS = parseConfig({}).config;

/** The model writes questions, answers them from each source, and grades the answers without knowing their source. */
export async function sitExam(options: {
  live: LiveModel;
  store: Store;
  exam: Exam;
  saved: SavedWork;
  questions: number;
  onStep(): void;
}): Promise<Mark[]> {
  const { live, store, exam, saved, questions: count, onStep } = options;
  const once = <Result>(step: string, task: Task, work: (task: Task) => Promise<Result>) =>
    saved.once(step, [live.target.model, task.record, task.task], () => work(task)).finally(onStep);

  const writing = { record: exam.whole, task: TASKS.questions(count) };
  const written = await once("questions", writing, (task) => askForList(live, task, QUESTIONS));
  const questions = written.list.slice(0, count);
  const summary = await once("summary", { record: exam.whole, task: TASKS.summary }, (task) => askModel(live, task));
  const reading: Record<Source, Omit<Task, "task">> = {
    "whole history": { record: exam.whole },
    view: { record: exam.view },
    "view with recall": {
      record: exam.view,
      runTool: ({ name, input }) =>
        runModelsTool({ store, config: EXAM_SETTINGS, conventions: CONVENTIONS }, [exam.sessionId], {
          name,
          input,
        }).catch((error: unknown) => ({
          text: errorMessage(error),
          isError: true,
        })),
    },
    "own summary": { record: summary.text },
  };

  const marks: Mark[] = [];
  for (let start = 0; start < questions.length; start += BATCH) {
    const batch = questions.slice(start, start + BATCH);
    const shape = z.array(z.unknown().transform(asText)).length(batch.length);
    const answered: { source: Source; list: string[]; tokens: number }[] = [];
    for (const source of SOURCES) {
      const task = { ...reading[source], task: TASKS.answers(batch, Boolean(reading[source].runTool)) };
      answered.push({ source, ...(await once(source, task, () => askForList(live, task, shape))) });
    }
    // Each question has its own order of sources, which is the same on every run.
    const orders = batch.map(({ question }) =>
      answered.toSorted((a, b) => hashText(question + a.source).localeCompare(hashText(question + b.source))),
    );
    const cases = batch.map((one, index) => ({ ...one, candidates: orders[index]?.map(({ list }) => list[index]) }));
    const grid = z.array(z.array(z.boolean()).length(SOURCES.length)).length(batch.length);
    const grades = await once("grades", { task: TASKS.grades(cases) }, (task) => askForList(live, task, grid));
    for (const one of answered) {
      const right = orders.filter((order, index) => grades.list[index]?.[order.indexOf(one)]).length;
      marks.push({ source: one.source, asked: batch.length, right, tokens: one.tokens });
    }
  }
  return marks;
}
