import type { Command } from "commander";
import {
  cannotRead,
  type LogSource,
  loadRecords,
  NO_MESSAGES,
  parseLogs,
  reading,
  sourcesIn,
} from "../../agents/logs/read-log.ts";
import { buildRequest } from "../../agents/logs/recording.ts";
import { CONVENTIONS } from "../../agents/traits.ts";
import { errorMessage, isUnavailable } from "../../base/errors.ts";
import { oneLine, plural } from "../../base/text.ts";
import { dumpOfRequest } from "../../engine/archive/dump-of-request.ts";
import { joinEarlierImport } from "../../engine/archive/join-earlier-import.ts";
import { isExport, readJsonl } from "../../engine/archive/read-jsonl.ts";
import type { SessionDump, SessionState } from "../../store/rows.ts";
import { jsonOption, storeOption, tenantOption } from "../options.ts";
import { print, printJson, tell, warn } from "../output.ts";
import { withOrigin } from "../sessions-here.ts";
import { withStore } from "../with-engine.ts";

/** How a placeholder or a summary starts. */
const PLACEHOLDER_OR_SUMMARY = /^(\[evicted: |<history_summary>)/;

export function addImport(program: Command): void {
  program
    .command("import")
    .description("take exports, or agents' logs, into the store")
    .argument("<files...>", 'the JSONL that "leantail export" wrote, or any file that replay reads')
    .addOption(storeOption())
    .addOption(tenantOption())
    .addOption(jsonOption())
    .action((files, { json, ...where }) =>
      withStore({ ...where, creates: true }, async (store) => {
        const sessions: Pick<SessionState, "id" | "title" | "messages">[] = [];
        for (const file of files) {
          try {
            const before = sessions.length;
            for (const found of dumpsIn(sourcesIn(file))) {
              const dump = await joinEarlierImport(store, found);
              await store.restore(dump);
              const { id, title, messages } = dump.session;
              sessions.push({ id, title, messages });
              if (!json) print(`Imported ${id}, of ${plural(messages, "message")}: ${oneLine(title, 60)}`);
            }
            if (sessions.length === before) throw cannotRead({ file }, NO_MESSAGES);
          } catch (error) {
            if (isUnavailable(error)) throw error;
            tell(errorMessage(error));
            process.exitCode = 1;
          }
        }
        if (json) printJson({ sessions });
      }),
    );
}

function* dumpsIn(sources: LogSource[]): Generator<SessionDump> {
  for (const source of sources) {
    yield* reading(source, () => {
      const damage: string[] = [];
      const records = loadRecords(source, (message) => damage.push(message));
      if (isExport(records)) {
        const dumps = readJsonl(records);
        if (damage.length) throw new Error("some of its lines are damaged, and an export is only taken whole");
        return dumps;
      }
      damage.forEach(warn);
      return parseLogs(records).map((log) => {
        const dump = dumpOfRequest({
          format: log.wire,
          request: buildRequest(log),
          times: log.times,
          conventions: CONVENTIONS,
        });
        if (!log.times.length && dump.originals.some(({ text }) => PLACEHOLDER_OR_SUMMARY.test(text)))
          throw new Error("it is a view, which would take the place of its transcript; export without --view");
        return withOrigin(dump, log, process.cwd());
      });
    });
  }
}
