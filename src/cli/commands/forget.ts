import { rmSync } from "node:fs";
import type { Command } from "commander";
import { evalsFolder } from "../../base/config/home.ts";
import { notFound, refuse } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { forget } from "../../engine/reach/forget.ts";
import { tellProxiesOfForgetting } from "../../serve/proxy/announce.ts";
import { DEFAULT_TENANT } from "../../store/open-store.ts";
import { resolveLatest } from "../find-session.ts";
import { loadConfig } from "../load-config.ts";
import { storeOption, tenantOption, text } from "../options.ts";
import { print } from "../output.ts";
import { withStores } from "../with-engine.ts";

export function addForget(program: Command): void {
  program
    .command("forget")
    .description("delete sessions' text from the store and its index, and give the space back")
    .argument("[sessions...]", "whole ids, or latest; each goes with its sub-agents")
    .option("--user <name>", "every session of this end user", text)
    .option("--all", "every session of the tenant")
    .option("--expired", "what the retention settings no longer keep, of every tenant")
    .option("--learnt", "the sizes at which agents were seen to compact by themselves")
    .addOption(storeOption())
    .addOption(tenantOption().conflicts("expired"))
    .action((given, { user, all, expired, learnt, ...where }) => {
      if ([given.length, user, all, expired, learnt].filter(Boolean).length !== 1)
        throw refuse("forget takes sessions, or --user, or --all, or --expired, or --learnt");
      return withStores(where, async (stores) => {
        if (expired) {
          const { sessions, oversize } = await stores.expire(loadConfig().retention);
          // An earlier forget may have failed to give its space back.
          if (!sessions) await stores.reclaim();
          print(`Forgot ${plural(sessions, "session")}.`);
          if (oversize)
            print(
              "The store is still past retention.max_mb, since the tenants that are over their share have only sessions used within a day.",
            );
          return;
        }
        const { tenant = DEFAULT_TENANT } = where;
        const isKnown = tenant === DEFAULT_TENANT || Object.hasOwn(loadConfig().tenants, tenant);
        if (!isKnown && !(await stores.tenants()).includes(tenant)) throw notFound(`no tenant is named ${tenant}`);
        const store = stores.of(tenant);
        if (learnt) {
          const { length } = await store.points();
          await store.forgetPoints();
          return print(`Forgot ${plural(length, "learnt compaction point")}.`);
        }
        const sessions = await store.sessions(user ? { user } : undefined);
        if (user && !sessions.length) throw notFound(`no session is of the user ${user}`);
        const stored = sessions.map(({ id }) => id);
        const named = given.map((id) => resolveLatest(sessions, id));
        // Only whole ids, so that repeating the command cannot delete another session whose id starts the same.
        const unknown = named.find((id) => !stored.includes(id));
        if (unknown !== undefined)
          throw notFound(`no session has the whole id "${unknown}"; "leantail sessions" lists them`);
        // A label may have a second session, of a caller to whom the first did not open.
        const alike = sessions.filter((one) => one.user === undefined && named.includes(one.label ?? ""));
        const {
          sessions: ids,
          stillHeldBy,
          stillQuotedBy = [],
        } = await forget(store, {
          sessionIds: named.length ? [...named, ...alike.map(({ id }) => id)] : stored,
          user,
        });
        // These hold questions and summaries of the user's sessions.
        if (all && !where.tenant && !where.store) rmSync(evalsFolder(), { recursive: true, force: true });
        print(`Forgot ${named.length ? ids.join(", ") : plural(ids.length, "session")}.`);
        for (const { sessionId, texts } of stillHeldBy)
          print(`${sessionId} has ${plural(texts, "text")} of that too, and keeps its copy until it is forgotten.`);
        for (const id of stillQuotedBy)
          print(
            `${id} began with a hand-over of that. It can recall no more of it, but still quotes it until it is forgotten.`,
          );
      }).finally(tellProxiesOfForgetting);
    });
}
