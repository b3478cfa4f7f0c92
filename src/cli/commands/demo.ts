import type { Command } from "commander";
import { lessOrMore, money, saving } from "../../base/figures.ts";
import { formatCount, plural } from "../../base/text.ts";
import { DEMO_COMPACTS_AT, runDemo } from "../demo/run-demo.ts";
import { jsonOption } from "../options.ts";
import { indent, print, printJson, table } from "../output.ts";
import { withStore } from "../with-engine.ts";

export function addDemo(program: Command): void {
  program
    .command("demo")
    .description("play a scripted session through leantail; needs no key and stores nothing")
    .addOption(jsonOption())
    .action(async ({ json }) => {
      const demo = await withStore({ store: ":memory:" }, runDemo);
      if (json) return printJson(demo);
      const { baseline, untouched, leantail, lastPrompt, buried } = demo;
      const row = (name: string, before: number, after: number, write = formatCount) => [
        name,
        ...[before, after].map(write),
        saving(before, after),
      ];
      print(
        `leantail demo: a scripted coding session of ${demo.modelCalls} turns, with real cuts and a real search.`,
        "No model is called. The session is made up, and the bill comes from a model of the prompt cache.",
        "",
        table([
          ["", "without leantail", "with it", "saved"],
          row("all prompts, in tokens", baseline.tokensSent, leantail.tokensSent),
          row("bill, in uncached tokens", baseline.bill, leantail.bill),
          row("bill, at list prices", baseline.dollars, leantail.dollars, money),
        ]),
        "",
        `Without leantail, the agent is taken to compact by itself at ${formatCount(DEMO_COMPACTS_AT)} tokens.`,
        `Against the whole history on every call, which it would not have sent: ${lessOrMore(1 - leantail.dollars / untouched.dollars)}.`,
        `By the last call that history is ${formatCount(lastPrompt.before)} tokens, and the view ${formatCount(lastPrompt.after)}.`,
        "",
        `It took ${plural(demo.evictions, "eviction")} and ${plural(demo.compactions, "compaction")}. Every other call only added to the prompt before it.`,
        "",
        "An old test log became this placeholder:",
        indent(demo.placeholder),
        "",
        "Old history became a summary, of which this is a part:",
        indent(demo.summaryExcerpt),
        "",
        `Early on, a log said: "${buried.fact}".`,
        `That line is ${buried.inView ? "still" : "no longer"} in the view. The model calls session_search(${JSON.stringify({ query: buried.query })}):`,
        indent(buried.found),
        "",
        "Next, see what it would have saved on your own sessions:",
        indent("leantail replay"),
        "Or look through this one, turn by turn:",
        indent("leantail dashboard --demo"),
        "Or put it in front of your agent:",
        indent("leantail run claude    # or codex, gemini, copilot, opencode, pi"),
        "From a checkout, write `npm start --` in place of `leantail`.",
      );
    });
}
