import { basename } from "node:path";
import type { Command } from "commander";
import { parseConfig } from "../../config/parse-config.ts";
import { readLog } from "../../logs/read-log.ts";
import { withModel } from "../../logs/recording.ts";
import { type Replay, replay } from "../../replay/replay.ts";
import { messageOf } from "../../util/errors.ts";
import { sum } from "../../util/lists.ts";
import { clip, formatCount } from "../../util/text.ts";
import { jsonOption, text } from "../options.ts";
import { print, printJson, saving, short, table, tell, withProgress } from "../output.ts";
import { loadConfig, warn, withEngine } from "../with-engine.ts";

type Session = Replay & { file: string; format: string };

export function addReplay(program: Command): void {
  program
    .command("replay")
    .description("show what leantail would have saved on recorded sessions; stores nothing")
    .argument("<files...>", "logs of Claude Code, Codex, pi or opencode, or saved requests; gzipped or not")
    .option("--model <name>", "use this model's window and prices, not the log's", text)
    .addOption(jsonOption())
    .action(async (files: string[], { model, json }: { model?: string; json?: boolean }) => {
      // A replay calls no summary model.
      const config = { ...loadConfig(), auxiliary: parseConfig({}).config.auxiliary };
      const sessions: Session[] = [];
      for (const [index, file] of files.entries()) {
        try {
          const log = readLog(file, warn);
          const report = await withEngine({ store: ":memory:", config }, (engine) =>
            withProgress(`${index + 1}/${files.length} ${basename(file)}`, log.calls.length, (onView) =>
              replay({ recording: withModel(log, model), engine, onView }),
            ),
          );
          sessions.push({ file, format: log.format, ...report });
        } catch (error) {
          tell(messageOf(error));
          process.exitCode = 1;
        }
      }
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
  ];
}

function printSessions(sessions: Session[]): void {
  print(
    table([
      ["session", "calls", "cuts", "peak prompt", "bill", "saved", "vs recorded"],
      ...sessions.map((session) =>
        rowOf(clip(basename(session.file).replace(/(\.jsonl?)?(\.gz)?$/, ""), 42), [session]),
      ),
      ...(sessions.length > 1 ? [rowOf("total", sessions)] : []),
    ]),
    "",
    "The bill is an estimate of the input cost in uncached tokens, net of cache reads and writes.",
    '"saved" is against sending the whole history. "vs recorded" is against what the agent sent, with its own',
    "compactions. The replies are as recorded, so no recall is charged for.",
  );
}
