import { writeFileSync } from "node:fs";
import type { Command } from "commander";
import { CONVENTIONS } from "../../agents/traits.ts";
import { parseHandle, readSpanHandle } from "../../core/transcript/hash.ts";
import { ownersReach } from "../../engine/reach/reach.ts";
import { recall } from "../../engine/recall/recall.ts";
import { STANDINGS } from "../../engine/recall/standings.ts";
import { describeNeighbours } from "../../engine/recall/tools.ts";
import type { SessionDump } from "../../store/rows.ts";
import type { Store } from "../../store/store.ts";
import { withArchiveHere } from "../archive-here.ts";
import { checkOutput } from "../check-output.ts";
import { jsonOption, storeOption, tenantOption, text, wholeNumber } from "../options.ts";
import { print, printJson, tell } from "../output.ts";
import { withStore } from "../with-engine.ts";

function mayHold({ originals, nodes }: SessionDump, handle: string): boolean {
  const digits = parseHandle(handle);
  if (!digits) return false;
  const { nodePrefix } = readSpanHandle(digits);
  return originals.some(({ hash }) => hash.startsWith(digits)) || nodes.some(({ hash }) => hash.startsWith(nodePrefix));
}

export function addRecall(program: Command): void {
  program
    .command("recall")
    .description("print the exact original, or the stretch of conversation, behind a handle")
    .argument("<handle>", "from a placeholder, a summary or a search hit")
    .option("--here", "look among this folder's sessions, in the agents' own logs too")
    .option("--offset <characters>", "where to start", wholeNumber(0))
    .option("--limit <characters>", "the most to print (default: all)", wholeNumber(1))
    .option("--out <file>", "write it to a file; an image or attachment is written as its bytes", text)
    .addOption(storeOption())
    .addOption(tenantOption())
    .addOption(jsonOption())
    .action(async (handle, { offset, limit = Number.MAX_SAFE_INTEGER, out, here, json, ...where }) => {
      checkOutput({ flag: "--out", out, inputs: [where.store], mayHaveWritten: () => true });
      const read = ({ store, sessionIds }: { store: Store; sessionIds?: string[] }) =>
        recall({ store, conventions: CONVENTIONS }, ownersReach(sessionIds), { handle, offset, limit });
      const page = await withStore(where, (store) =>
        here ? withArchiveHere(store, read, (dump) => mayHold(dump, handle)) : read({ store }),
      );
      if (!page.media && offset && offset > page.length) tell(`it ends at offset ${page.length}`);
      if (out) writeFileSync(out, page.media ? Buffer.from(page.media.data, "base64") : page.text, { mode: 0o600 });
      if (json) return printJson(page);
      if (out) print(`Wrote ${out}.`);
      else if (page.media) print(`${page.text}. Add --out FILE to save it.`);
      else if (process.stdout.isTTY) print(page.text);
      else process.stdout.write(page.text);
      if (page.standing === "undone") tell(`this was ${STANDINGS.undone}`);
      if (page.around && process.stdout.isTTY) tell(`around it: ${describeNeighbours(page.around)}`);
      if (page.nextOffset !== undefined) tell(`there is more: --offset ${page.nextOffset}`);
    });
}
