import { basename } from "node:path";
import type { Command } from "commander";
import { type Replay, replay } from "../../replay/replay.ts";
import { sum } from "../../util/lists.ts";
import { clip, formatCount } from "../../util/text.ts";
import { forEachLog, offlineConfig } from "../for-each-log.ts";
import { jsonOption, text } from "../options.ts";
import { percent, print, printJson, saving, short, table } from "../output.ts";
import { withEngine } from "../with-engine.ts";

type Session = Replay & { file: string; format: string };

export function addReplay(program: Command): void {
  program
    .command("replay")
    .description("show what leantail would have saved on recorded sessions; stores nothing")
    .argument("<files...>", "logs of Claude Code, Codex, pi or opencode, or saved requests; gzipped or not")
    .option("--model <name>", "use this model's window and prices, not the log's", text)
    .addOption(jsonOption())
    .action(async (files: string[], { model, json }: { model?: string; json?: boolean }) => {
      const config = offlineConfig();
      const sessions = await forEachLog({ files, model, steps: 1 }, (recording, onView) =>
        withEngine({ store: ":memory:", config }, (engine) => replay({ recording, engine, onView })),
      );
      if (!sessions.length) return;
      if (json) printJson({ sessions });
      else printSessions(sessions);
    });
}

function rowOf(name: string, sessions: Session[]): string[] {
  const recorded = sessions.filter((session) => session.recorded);
  const bill = (list: Session[], of: "untouched" | "recorded" | "leantail") =>
    sum(list, (session) => session[of]?.bill ?? 0);
  const peak = (of: "untouched" | "leantail") => short(Math.max(...sessions.map((session) => session[of].peakTokens)));
  return [
    name,
    formatCount(sum(sessions, ({ modelCalls }) => modelCalls)),
    formatCount(sum(sessions, ({ evictions, compactions }) => evictions + compactions)),
    `${peak("untouched")} → ${peak("leantail")}`,
    `${short(bill(sessions, "untouched"))} → ${short(bill(sessions, "leantail"))}`,
    saving(bill(sessions, "untouched"), bill(sessions, "leantail")),
    saving(bill(recorded, "recorded"), bill(recorded, "leantail")),
    percent(
      sum(sessions, ({ leantail }) => leantail.factsInView),
      sum(sessions, ({ leantail }) => leantail.factsNeeded),
    ),
  ];
}

function printSessions(sessions: Session[]): void {
  print(
    table([
      ["session", "calls", "cuts", "peak prompt", "bill", "saved", "vs recorded", "facts"],
      ...sessions.map((session) =>
        rowOf(clip(basename(session.file).replace(/(\.jsonl?)?(\.gz)?$/, ""), 42), [session]),
      ),
      ...(sessions.length > 1 ? [rowOf("total", sessions)] : []),
    ]),
    "",
    "The bill is an estimate of the input cost in uncached tokens, net of cache reads and writes.",
    '"saved" is against sending the whole history. "vs recorded" is against what the agent sent, with its own',
    'compactions. "facts" is the share of the exact strings that replies needed which were in the view; a call',
    "that lacks one is charged a recall. The replies are as recorded.",
  );
}
