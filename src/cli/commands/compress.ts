import { existsSync, statSync, writeFileSync } from "node:fs";
import type { Command } from "commander";
import { assemble } from "../../engine.ts";
import { readRequest } from "../../formats/index.ts";
import { readLog } from "../../logs/read-log.ts";
import { requestOf } from "../../logs/recording.ts";
import { LeantailError } from "../../util/errors.ts";
import { stringifyExact } from "../../util/exact-json.ts";
import { formatCount } from "../../util/text.ts";
import { findSession } from "../find-session.ts";
import { jsonOption, storeOption, text } from "../options.ts";
import { print, printJson, saving } from "../output.ts";
import { loadConfig, warn, withEngine, withStore } from "../with-engine.ts";

interface Options {
  model?: string;
  focus?: string;
  out?: string;
  store?: string;
  json?: boolean;
}

export function addCompress(program: Command): void {
  program
    .command("compress")
    .description("compact a live session, or a log or saved request, whose originals it stores")
    .argument("<file|session>", "a session's id, a log of Claude Code, Codex, pi or opencode, or a saved request")
    .option("--model <name>", "use this model's window, not the file's", text)
    .option("--focus <topic>", "give material that matches this the first claim on the summary", text)
    .option("--out <file>", "write the compacted request here", text)
    .addOption(storeOption())
    .addOption(jsonOption())
    .action((target: string, options: Options) => (existsSync(target) ? compressFile : flagSession)(target, options));
}

/** The session's client holds its history, so the cut is made when that next arrives. */
async function flagSession(given: string, { model, focus, out, store: location, json }: Options): Promise<void> {
  await withStore(location, async (store) => {
    const { id: sessionId } = await findSession(store, given, "no file or session");
    if (model || out) throw new LeantailError("invalid_input", "--model and --out are for a file, not a live session");
    await store.flagCompress({ sessionId, focus });
    const tokensBefore = (await store.views(sessionId)).at(-1)?.stats.tokensAfter ?? 0;
    if (json) printJson({ sessionId, pending: true, tokensBefore, tokensAfter: null });
    else print(`${sessionId} is at ${formatCount(tokensBefore)} tokens. Its next request will compact it.`);
  });
}

async function compressFile(file: string, { model, focus, out, store, json }: Options): Promise<void> {
  const config = loadConfig();
  const log = readLog(file, warn);
  if (out && existsSync(out) && statSync(out).ino === statSync(file).ino) {
    throw new LeantailError("invalid_input", `--out would overwrite ${file}; name another file`);
  }
  const request = requestOf(log, { model });
  const view = await withEngine({ store, config }, (engine) =>
    assemble(engine, { format: log.wire, request }, { compress: { focus }, times: log.times }),
  );
  if (out) writeFileSync(out, `${stringifyExact(view.request)}\n`, { mode: 0o600 });

  const { sessionId, stats } = view;
  if (json) return printJson({ sessionId, format: log.format, model: request.model, ...stats, out });
  const { tokensBefore, tokensAfter, budgets } = stats;
  print(
    tokensAfter < tokensBefore
      ? `${formatCount(tokensBefore)} → ${formatCount(tokensAfter)} tokens (${saving(tokensBefore, tokensAfter)} less)`
      : `${formatCount(tokensBefore)} tokens: unchanged, as ${readRequest(log.wire, request).noCompaction ?? "it is too short to gain from compaction"}`,
    `${request.model || "no model named"}: a window of ${formatCount(budgets.contextLength)}, and a ${config.compression.tail_mode} tail of ${formatCount(budgets.tailTokens)}`,
    out ? `Wrote the ${log.wire} request to ${out}.` : "Add --out FILE to write the compacted request.",
    `Every original is stored. Search them: leantail search --session ${sessionId} WORDS`,
  );
}
