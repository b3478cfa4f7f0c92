import type { Command } from "commander";
import { type Recording, withModel } from "../../agents/logs/recording.ts";
import { refuse } from "../../base/errors.ts";
import { scriptedSession } from "../demo/scripted-session.ts";
import { describeEvaluation } from "../describe-evaluation.ts";
import { forEachLog, offlineConfig } from "../for-each-log.ts";
import { addLiveOptions } from "../live/consent.ts";
import { jsonOption, text, wholeNumber } from "../options.ts";
import { print, printJson, withProgress } from "../output.ts";
import { comparePolicies, evaluate, POLICIES } from "../replay/evaluate.ts";

const SCRIPTED_TURNS = 250;

export function addEval(program: Command): void {
  const command = program
    .command("eval")
    .description("compare leantail with other policies, on the bill and on what a view keeps")
    .argument("[files...]", "the same files as replay takes; without any, the demo's scripted session")
    .option("--model <name>", "use this model's window and prices, not the log's", text)
    .addOption(jsonOption());
  addLiveOptions(command, { does: "instead, have --model write, answer and grade questions", cap: 10 })
    .option("--questions <count>", "with --live, how many for each session", wholeNumber(1, 60), 20)
    .action(async (files, { model, ...options }) => {
      const { live, json } = options;
      if (live && !model) throw refuse("--live needs --model, the model to call");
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
