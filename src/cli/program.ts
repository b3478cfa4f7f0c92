import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { tell } from "./output.ts";

const COMMANDS = {
  replay: async () => (await import("./commands/replay.ts")).addReplay,
  run: async () => (await import("./commands/run.ts")).addRun,
  handoff: async () => (await import("./commands/handoff.ts")).addHandoff,
  install: async () => (await import("./commands/install.ts")).addInstall,
  uninstall: async () => (await import("./commands/uninstall.ts")).addUninstall,
  status: async () => (await import("./commands/status.ts")).addStatus,
  serve: async () => (await import("./commands/serve.ts")).addServe,
  dashboard: async () => (await import("./commands/dashboard.ts")).addDashboard,
  stats: async () => (await import("./commands/stats.ts")).addStats,
  bill: async () => (await import("./commands/bill.ts")).addBill,
  demo: async () => (await import("./commands/demo.ts")).addDemo,
  eval: async () => (await import("./commands/eval.ts")).addEval,
  compress: async () => (await import("./commands/compress.ts")).addCompress,
  search: async () => (await import("./commands/search.ts")).addSearch,
  recall: async () => (await import("./commands/recall.ts")).addRecall,
  sessions: async () => (await import("./commands/sessions.ts")).addSessions,
  export: async () => (await import("./commands/export.ts")).addExport,
  import: async () => (await import("./commands/import.ts")).addImport,
  forget: async () => (await import("./commands/forget.ts")).addForget,
  config: async () => (await import("./commands/config.ts")).addConfig,
  token: async () => (await import("./commands/token.ts")).addToken,
  doctor: async () => (await import("./commands/doctor.ts")).addDoctor,
  mcp: async () => (await import("./commands/mcp.ts")).addMcp,
};

/** To load every command takes several times as long as most take to run, so only help and mistakes load them all. */
function chooseCommands(first: string | undefined) {
  if (first === "--version" || first === "-V") return [];
  const named = Object.entries(COMMANDS).find(([name]) => name === first);
  return named ? [named[1]] : Object.values(COMMANDS);
}

export async function runProgram(args: string[]): Promise<void> {
  const program = new Command("leantail")
    .description("Sends a model a lean view of its history, and lets it search and recall the rest.")
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (message) => tell(message.replace(/^error: /, "")) });
  for (const add of await Promise.all(chooseCommands(args[0]).map((load) => load()))) add(program);
  await program.parseAsync(args, { from: "user" });
}
