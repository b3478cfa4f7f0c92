import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addCompress } from "./commands/compress.ts";
import { addConfig } from "./commands/config.ts";
import { addDashboard } from "./commands/dashboard.ts";
import { addDemo } from "./commands/demo.ts";
import { addDoctor } from "./commands/doctor.ts";
import { addEval } from "./commands/eval.ts";
import { addExport } from "./commands/export.ts";
import { addForget } from "./commands/forget.ts";
import { addImport } from "./commands/import.ts";
import { addInstall } from "./commands/install.ts";
import { addMcp } from "./commands/mcp.ts";
import { addRecall } from "./commands/recall.ts";
import { addReplay } from "./commands/replay.ts";
import { addRun } from "./commands/run.ts";
import { addSearch } from "./commands/search.ts";
import { addServe } from "./commands/serve.ts";
import { addSessions } from "./commands/sessions.ts";
import { addStats } from "./commands/stats.ts";
import { addStatus } from "./commands/status.ts";
import { addToken } from "./commands/token.ts";
import { addUninstall } from "./commands/uninstall.ts";
import { tell } from "./output.ts";

const COMMANDS = [
  addReplay,
  addRun,
  addInstall,
  addUninstall,
  addStatus,
  addServe,
  addDashboard,
  addStats,
  addDemo,
  addEval,
  addCompress,
  addSearch,
  addRecall,
  addSessions,
  addExport,
  addImport,
  addForget,
  addConfig,
  addToken,
  addDoctor,
  addMcp,
];

export function buildProgram(): Command {
  const program = new Command("leantail")
    .description("Sends a model a lean view of its history, and lets it search and recall the rest.")
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (message) => tell(message.replace(/^error: /, "")) });
  for (const add of COMMANDS) add(program);
  return program;
}
