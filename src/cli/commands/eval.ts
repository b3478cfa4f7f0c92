import type { Command } from "commander";
import { scriptedSession } from "../../demo/scripted-session.ts";
import { type Recording, withModel } from "../../logs/recording.ts";
import { comparePolicies, type Evaluation, evaluate, POLICIES } from "../../replay/evaluate.ts";
import { LeantailError } from "../../util/errors.ts";
import { percent, short } from "../../util/figures.ts";
import { sum } from "../../util/lists.ts";
import { formatCount, plural } from "../../util/text.ts";
import { forEachLog, offlineConfig } from "../for-each-log.ts";
import { addLiveOptions, type LiveOptions } from "../live/consent.ts";
import { jsonOption, text, wholeNumber } from "../options.ts";
import { print, printJson, table, withProgress } from "../output.ts";

const SCRIPTED_TURNS = 250;

type Options = Omit<LiveOptions, "model"> & { model?: string; questions: number };

export function addEval(program: Command): void {
  const command = program
    .command("eval")
    .description("compare leantail with other policies, on the bill and on what a view keeps")
    .argument("[files...]", "the same files as replay takes; without any, the demo's scripted session")
    .option("--model <name>", "use this model's window and prices, not the log's", text)
    .addOption(jsonOption());
  addLiveOptions(command, { does: "instead, have --model write, answer and grade questions", cap: 10 })
    .option("--questions <count>", "with --live, how many for each session", wholeNumber(1, 60), 20)
    .action(async (files: string[], { model, ...options }: Options) => {
      const { live, json } = options;
      if (live && !model) throw new LeantailError("invalid_input", "--live needs --model, the model to call");
      if (live && model) return (await import("../live/eval.ts")).evalLive(files, { ...options, model });
      const config = offlineConfig();
      const steps = Object.keys(POLICIES).length;
      const work = (recording: Recording, onCall: () => void) => evaluate({ recording, config, onCall });
      const scripted = () =>
        withProgress("a scripted session", SCRIPTED_TURNS * steps, (step) =>
          work(withModel(scriptedSession(SCRIPTED_TURNS), model), step),
        );
      const sessions = files.length ? await forEachLog({ files, model, steps }, work) : [await scripted()];
      if (!sessions.length) return;
      if (json) return printJson({ scripted: !files.length, policies: comparePolicies(sessions), sessions });
      if (!files.length)
        print("No file was given, so this is a made-up, scripted session. Name your own logs for real figures.", "");
      print(describeEvaluation(sessions));
    });
}

export function describeEvaluation(sessions: Evaluation[]): string {
  const standings = comparePolicies(sessions);
  const rows = standings.map((one) => [
    one.policy,
    one.billRatio.toFixed(2),
    one.worstBillRatio.toFixed(2),
    short(one.meanTokens),
    short(one.peakTokens),
    formatCount(one.cuts),
    percent(one.factsInView, one.factsNeeded),
    percent(one.searchesThatFound, one.searches),
    percent(one.lettersInView, one.lettersSaid),
  ]);
  const calls = sum(sessions, ({ modelCalls }) => modelCalls);
  return [
    `${plural(sessions.length, "session")}, ${plural(calls, "model call")}, ${plural(standings[0]?.factsNeeded ?? 0, "needed fact")}`,
    "",
    table([
      ["policy", "bill", "worst", "mean prompt", "peak", "cuts", "facts in view", "one search", "conversation"],
      ...rows,
    ]),
    "",
    "The bill is the input cost over the untouched history's, net of cache writes, with a recall charged to each call",
    'that lacks a fact. A fact is a name, path or line that a reply took from its history. "one search" is how often a',
    'search by nearby words brought a missing one back. "conversation" is how much of what the user and the assistant',
    "said, sentence by sentence, still stands in the last view. The replies are as recorded, and the cache is modelled.",
  ].join("\n");
}
