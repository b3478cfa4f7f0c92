import { existsSync, writeFileSync } from "node:fs";
import type { Command } from "commander";
import { readLogFile } from "../../agents/logs/read-log.ts";
import { buildRequest } from "../../agents/logs/recording.ts";
import { refuse } from "../../base/errors.ts";
import { stringifyExact } from "../../base/exact-json.ts";
import { saving } from "../../base/figures.ts";
import type { JsonObject } from "../../base/json.ts";
import { formatCount } from "../../base/text.ts";
import { sumLayers } from "../../core/policy/view-figures.ts";
import { assemble } from "../../engine/assemble.ts";
import { appCaller } from "../../engine/reach/caller.ts";
import { readRequest } from "../../formats/index.ts";
import { checkOutput } from "../check-output.ts";
import { findSession } from "../find-session.ts";
import { loadConfig } from "../load-config.ts";
import { jsonOption, type StoreOptions, storeOption, tenantOption, text } from "../options.ts";
import { print, printJson, warn } from "../output.ts";
import { withEngine, withStore } from "../with-engine.ts";

interface Options extends StoreOptions {
  model?: string;
  focus?: string;
  out?: string;
  json?: boolean;
}

export function addCompress(program: Command): void {
  program
    .command("compress")
    .description("compact a live session, or a log or saved request, whose originals it stores")
    .argument("<file|session>", "a session's id, an agent's log, or a saved request")
    .option("--model <name>", "use this model's window, not the file's", text)
    .option("--focus <topic>", "give material that matches this the first claim on the summary", text)
    .option("--out <file>", "write the compacted request here", text)
    .addOption(storeOption())
    .addOption(tenantOption())
    .addOption(jsonOption())
    .action((target, options) => (existsSync(target) ? compressFile : flagSession)(target, options));
}

/** The session's client holds its history, so the cut is made when that next arrives. */
async function flagSession(given: string, { model, focus, out, json, ...where }: Options): Promise<void> {
  await withStore(where, async (store) => {
    const { id: sessionId } = await findSession(store, given, "no file or session");
    if (model || out) throw refuse("--model and --out are for a file, not a live session");
    await store.flagCompress({ sessionId, focus });
    const tokensBefore = sumLayers((await store.ledger(sessionId)).views.at(-1)?.entry.sent ?? {});
    if (json) printJson({ sessionId, pending: true, tokensBefore, tokensAfter: null });
    else print(`${sessionId} is at ${formatCount(tokensBefore)} tokens. Its next request will compact it.`);
  });
}

async function compressFile(file: string, { model, focus, out, json, ...where }: Options): Promise<void> {
  const config = loadConfig();
  const [log, ...more] = readLogFile(file, warn);
  if (more.length) throw refuse(`${file} holds ${more.length + 1} sessions, and compress takes one`);
  const request = buildRequest(log, { model });
  // A request in Chat's form is also how Hermes saves a session. It is ours if it has a summary, or is this one uncut.
  const mayHaveWritten = (found: JsonObject, format: string) => {
    const text = stringifyExact(found);
    return format !== "hermes" || /"<history_summary>|"\[evicted: /.test(text) || text === stringifyExact(request);
  };
  checkOutput({ flag: "--out", out, inputs: [file, where.store], mayHaveWritten });
  const { view } = await withEngine({ ...where, config, creates: true }, (engine) =>
    assemble(engine, {
      format: log.wire,
      request,
      caller: appCaller(),
      kind: "compress",
      wayIn: "library",
      focus,
      times: log.times,
    }),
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
