import { createWriteStream, mkdirSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Command, Option } from "commander";
import { CONVENTIONS } from "../../agents/traits.ts";
import { errorCode, errorMessage, notFound, refuse } from "../../base/errors.ts";
import { stringifyExact } from "../../base/exact-json.ts";
import type { JsonObject } from "../../base/json.ts";
import { plural } from "../../base/text.ts";
import { buildTranscript } from "../../core/transcript/build-transcript.ts";
import { hashText } from "../../core/transcript/hash.ts";
import { storedRequest, storedView } from "../../engine/archive/stored-request.ts";
import { writeJsonl } from "../../engine/archive/write-jsonl.ts";
import { writeMarkdown } from "../../engine/archive/write-markdown.ts";
import { readRequest } from "../../formats/index.ts";
import type { Session, Store } from "../../store/store.ts";
import { checkOutput } from "../check-output.ts";
import { findSession } from "../find-session.ts";
import { storeOption, tenantOption, text } from "../options.ts";
import { forStdout, print, tell } from "../output.ts";
import { withStore } from "../with-engine.ts";

const FORMATS = ["jsonl", "markdown", "md"];

export function addExport(program: Command): void {
  program
    .command("export")
    .description("write a session's whole transcript, or what was last sent")
    .argument("[session]")
    .addOption(
      new Option("--format <name>", "by default jsonl, or markdown for a file that ends in .md").choices(FORMATS),
    )
    .option("--view", "the last view, in place of the transcript")
    .option("--all", "every session, each in a file of its own in the folder --out")
    .option("--out <path>", "write here, not to stdout", text)
    .addOption(storeOption())
    .addOption(tenantOption())
    .action(async (given, { format, view, all, out, ...where }) => {
      if (all ? given || !out : !given) throw refuse("export takes a session, or --all with --out FOLDER");
      if (!all) checkOutput({ flag: "--out", out, inputs: [where.store], mayHaveWritten: () => Boolean(view) });
      const markdown = format ? format !== "jsonl" : /\.(md|markdown)$/i.test(out ?? "");
      const save = (pieces: Iterable<string>, file: string) =>
        pipeline(pieces, createWriteStream(file, { mode: 0o600 }));

      await withStore(where, async (store) => {
        if (given) {
          const pieces = await renderExport(store, await findSession(store, given), { markdown, view });
          if (!out) for (const piece of pieces) process.stdout.write(forStdout(piece));
          else await save(pieces, out).then(() => print(`Wrote ${out}.`));
        } else if (out) {
          let written = 0;
          mkdirSync(out, { recursive: true, mode: 0o700 });
          for (const session of await store.sessions()) {
            const pieces = await renderExport(store, session, { markdown, view }).catch((error: unknown) => {
              if (errorCode(error) !== "not_found") throw error;
              tell(`${errorMessage(error)}; skipped`);
            });
            if (!pieces) continue;
            // A client can put anything in a session id, so the file name takes only its letters and digits, plus a hash.
            const name = `${session.id.replace(/\W/g, "_").slice(0, 60)}-${hashText(session.id).slice(0, 8)}`;
            await save(pieces, join(out, `${name}.${markdown ? "md" : "jsonl"}`));
            written++;
          }
          print(`Wrote ${plural(written, "session")} to ${out}.`);
        }
      });
    });
}

async function renderExport(
  store: Store,
  session: Session,
  how: { markdown: boolean; view?: boolean },
): Promise<Iterable<string>> {
  const { id, title, format } = session;
  const asMarkdown = (request: JsonObject) =>
    writeMarkdown({
      title: title || id,
      transcript: buildTranscript(readRequest(format, request)),
      handles: !how.view,
    });
  if (how.view) {
    const last = (await store.ledger(id)).views.findLast(({ lastNode }) => lastNode === session.head);
    if (!last) throw notFound(`${id} has no view, as it was imported from a log`);
    const request = (await storedView({ store, conventions: CONVENTIONS }, last)).request();
    return how.markdown ? asMarkdown(request) : [`${stringifyExact(request)}\n`];
  }
  if (how.markdown) return asMarkdown(await storedRequest(store, session));
  const dump = await store.dump(id);
  if (!dump) throw notFound(`${id} has just been forgotten`);
  return writeJsonl(dump);
}
