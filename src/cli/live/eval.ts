import { basename } from "node:path";
import { type Recording, withModel } from "../../agents/logs/recording.ts";
import { evalsFolder } from "../../base/config/home.ts";
import { errorMessage, notFound, refuse } from "../../base/errors.ts";
import { money, short } from "../../base/figures.ts";
import { sum } from "../../base/lists.ts";
import { plural } from "../../base/text.ts";
import { estimateTokens } from "../../core/transcript/tokens.ts";
import type { Engine } from "../../engine/engine.ts";
import { scriptedSession } from "../demo/scripted-session.ts";
import { forEachLog, offlineConfig } from "../for-each-log.ts";
import { print, printJson, table, tell, withProgress } from "../output.ts";
import { withEngine } from "../with-engine.ts";
import { chooseTarget } from "./choose-target.ts";
import { askToSpend, type LiveOptions } from "./consent.ts";
import { prepareExam } from "./eval/prepare-exam.ts";
import { SavedWork } from "./eval/saved-work.ts";
import { countSteps, estimateCost, type Mark, sitExam } from "./eval/sit-exam.ts";
import { sumMarks } from "./eval/sum-marks.ts";
import { LiveModel } from "./live-model.ts";

const SCRIPTED_TURNS = 100;

async function prepareExams(files: string[], model: string, engine: Engine) {
  const work = async (recording: Recording, onCall?: () => void) => ({
    exam: await prepareExam({ recording, engine, model, onCall }),
  });
  const played = files.length
    ? await forEachLog({ files, model, steps: 1 }, work)
    : [{ file: "a scripted session", ...(await work(withModel(scriptedSession(SCRIPTED_TURNS), model))) }];
  return played.flatMap(({ file, exam }) => {
    if (!exam) tell(`${file}: nothing is cut within the window of ${model}, so there is nothing to compare; skipped`);
    else if (exam.calls < exam.ofCalls)
      tell(`${file}: only ${exam.calls} of ${exam.ofCalls} calls fit the window whole`);
    return exam ? [{ file, exam, saved: new SavedWork(exam.whole) }] : [];
  });
}

export function evalLive(files: string[], options: LiveOptions & { questions: number }): Promise<void> {
  const { model, questions, yes, json } = options;
  const config = { ...offlineConfig(), mode: "cut" } as const;
  const live = new LiveModel({ target: chooseTarget(options, config, process.env), config, cap: options.maxDollars });
  return withEngine({ store: ":memory:", config }, async (engine) => {
    const exams = await prepareExams(files, model, engine);
    if (!exams.length) throw notFound("no session is left to ask about");
    const tokens = short(sum(exams, ({ exam }) => estimateTokens(exam.whole)));
    const what = files.length
      ? `the whole text of ${plural(exams.length, "session")} of yours, with any secrets in it: ${tokens} tokens, several times`
      : `a made-up, scripted session of ${tokens} tokens, several times; name your own logs for real figures`;
    if (exams.some(({ saved }) => saved.steps)) tell("what an earlier run has finished is not asked or paid for again");
    await askToSpend(live, { what, cost: sum(exams, ({ exam }) => estimateCost(live, exam, questions)), yes });

    const sessions: { file: string; saved: string; marks: Mark[] }[] = [];
    for (const { file, exam, saved } of exams) {
      const marks = await withProgress(basename(file), countSteps(questions), (onStep) =>
        sitExam({ live, store: engine.store, exam, saved, questions, onStep }),
      ).catch((cause: unknown) => {
        throw refuse(`${errorMessage(cause)}. The same command carries on from here`);
      });
      sessions.push({ file, saved: saved.file, marks });
    }
    const results = sumMarks(sessions.flatMap(({ marks }) => marks));
    const each = sessions.map(({ marks, ...session }) => ({ ...session, results: sumMarks(marks) }));
    if (json) printJson({ model, scripted: !files.length, results, sessions: each, dollars: live.spent });
    else print(describeResults(results, live));
  });
}

function describeResults(results: ReturnType<typeof sumMarks>, { target, spent }: LiveModel): string {
  const percent = (share: number) => `${Math.round(100 * share)}%`;
  const rows = results.map(({ source, right, asked, share, interval, tokens }) => [
    source,
    `${right}/${asked}`,
    percent(share),
    interval.map(percent).join(" to "),
    short(tokens),
  ]);
  return [
    table([["answered from", "right", "share", "95% interval", "tokens read"], ...rows]),
    "",
    `${target.model} wrote the questions from the whole history, and graded the answers without knowing their source.`,
    "Tokens are those of the prompts for one batch of up to ten questions, recall rounds included.",
    `This run cost about ${money(spent)}. The questions and answers are in ${evalsFolder()}.`,
  ].join("\n");
}
