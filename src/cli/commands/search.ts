import { type Command, Option } from "commander";
import { errorCode } from "../../base/errors.ts";
import { describeLatest } from "../../dashboard/follow/describe-form.ts";
import { follow } from "../../dashboard/follow/follow.ts";
import type { SearchHit } from "../../engine/recall/search.ts";
import { type JudgedHit, searchForPeople } from "../../engine/recall/search-for-people.ts";
import { describeProvenance } from "../../engine/recall/tools.ts";
import type { Store } from "../../store/store.ts";
import { withArchiveHere } from "../archive-here.ts";
import { findSession } from "../find-session.ts";
import { jsonOption, storeOption, tenantOption, text, wholeNumber } from "../options.ts";
import { indent, print, printJson, tell } from "../output.ts";
import { withStore } from "../with-engine.ts";

export function addSearch(program: Command): void {
  program
    .command("search")
    .description("search stored messages, tool arguments and tool results")
    .argument("<words...>", "taken literally; put -- before words that start with a dash")
    .option("--session <id>", "search this session alone", text)
    .addOption(new Option("--here", "search this folder's sessions, in the agents' own logs too").conflicts("session"))
    .option("--limit <count>", "the most hits to show", wholeNumber(1), 5)
    .addOption(storeOption())
    .addOption(tenantOption())
    .addOption(jsonOption())
    .action((words, { session, here, limit, json, ...where }) =>
      withStore(where, async (store) => {
        const query = words.join(" ");
        const sessionId = session && (await findSession(store, session)).id;
        const found: Hit[] = here
          ? await searchHere(store, { query, limit })
          : await searchForPeople(store, { query, sessionId, limit });
        const hits = [];
        for (const hit of found) hits.push({ ...hit, ...(await followHit(store, hit, query)) });
        if (json) return printJson(hits);
        if (!hits.length) return print("Nothing matches.");
        if (hits.every(({ lacks }) => lacks.length)) print("No passage holds all of that. These are near hits:", "");
        for (const hit of hits)
          print(
            [hit.handle, hit.sessionId, hit.agent, describeProvenance(hit)].filter(Boolean).join(" · "),
            ...(hit.lacks.length ? [`A near hit: it lacks ${hit.lacks.join(", ")}`] : []),
            ...(hit.inLatestView ? [hit.inLatestView] : []),
            indent(hit.snippet.trim()),
            "",
          );
        if (hits.length === limit) print(`There may be more than these ${limit}: add --limit ${limit * 4}.`);
        print(`Read one whole: leantail recall ${hits[0]?.handle}${here ? " --here" : ""}`);
      }),
    );
}

/** `log` is the agent's file that holds its session. */
type Hit = JudgedHit & { agent?: string; log?: string };

const searchHere = (own: Store, asked: { query: string; limit: number }): Promise<Hit[]> =>
  withArchiveHere(own, async ({ store, sessionIds, found, agents }) => {
    const logs = new Map(found.map(({ session, logged }) => [session.id, logged?.source.file]));
    if (!found.length) tell(`no session in the store or in an agent's logs is of ${process.cwd()}`);
    const hits = await searchForPeople(store, { ...asked, sessionId: sessionIds });
    return hits.map((hit) => ({ ...hit, agent: agents.get(hit.sessionId), log: logs.get(hit.sessionId) }));
  });

/** A pinned text, or one that only an edited message held, is stored without a place, and has no form. */
async function followHit(store: Store, { sessionId, handle, message }: SearchHit, query: string) {
  try {
    const followed = await follow(store, { sessionId, handle, message, query, limit: 2 });
    const last = followed.trails[0]?.stages.at(-1);
    return { form: last?.to === followed.turns ? last.form : undefined, inLatestView: describeLatest(followed) };
  } catch (error) {
    if (errorCode(error) !== "not_found") throw error;
    return {};
  }
}
