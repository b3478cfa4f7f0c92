import type { Command } from "commander";
import { search } from "../../recall/search.ts";
import { describeProvenance } from "../../recall/tools.ts";
import { findSession } from "../find-session.ts";
import { jsonOption, type StoreOptions, storeOption, tenantOption, text, wholeNumber } from "../options.ts";
import { indent, print, printJson } from "../output.ts";
import { withStore } from "../with-engine.ts";

interface Options extends StoreOptions {
  session?: string;
  limit: number;
  json?: boolean;
}

export function addSearch(program: Command): void {
  program
    .command("search")
    .description("search stored messages, tool arguments and tool results")
    .argument("<words...>", "taken literally; put -- before words that start with a dash")
    .option("--session <id>", "search this session alone", text)
    .option("--limit <count>", "the most hits to show", wholeNumber(1), 5)
    .addOption(storeOption())
    .addOption(tenantOption())
    .addOption(jsonOption())
    .action((words: string[], { session, limit, json, ...where }: Options) =>
      withStore(where, async (store) => {
        const sessionId = session && (await findSession(store, session)).id;
        const hits = await search(store, { query: words.join(" "), sessionId, limit });
        if (json) return printJson(hits);
        if (!hits.length) return print("Nothing matches.");
        for (const hit of hits)
          print(`${hit.handle} · ${hit.sessionId} · ${describeProvenance(hit)}`, indent(hit.snippet.trim()), "");
        print(`Read one whole: leantail recall ${hits[0]?.handle}`);
      }),
    );
}
