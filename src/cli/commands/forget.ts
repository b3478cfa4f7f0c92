import type { Command } from "commander";
import { LeantailError } from "../../util/errors.ts";
import { plural } from "../../util/text.ts";
import { findSession } from "../find-session.ts";
import { type StoreOptions, storeOption, tenantOption } from "../options.ts";
import { print } from "../output.ts";
import { loadConfig, withStores } from "../with-engine.ts";

export function addForget(program: Command): void {
  program
    .command("forget")
    .description("delete sessions' text from the store and its index, and give the space back")
    .argument("[sessions...]", "each goes with its sub-agents")
    .option("--all", "every session of the tenant")
    .option("--expired", "what the retention settings no longer keep, of every tenant")
    .addOption(storeOption())
    .addOption(tenantOption().conflicts("expired"))
    .action((given: string[], { all, expired, ...where }: StoreOptions & { all?: boolean; expired?: boolean }) => {
      if ([given.length, all, expired].filter(Boolean).length !== 1)
        throw new LeantailError("invalid_input", "forget takes sessions, or --all, or --expired");
      return withStores(where, async (stores) => {
        if (expired) {
          const { sessions, oversize } = await stores.expire(loadConfig().retention);
          print(`Forgot ${plural(sessions, "session")}.`);
          if (oversize)
            print("The store is still past retention.max_mb, since every session in it was used within a day.");
          return;
        }
        const store = stores.of(where.tenant);
        const named = await Promise.all(given.map((one) => findSession(store, one)));
        const ids = (await store.sessions())
          .map(({ id }) => id)
          .filter((id) => all || named.some((one) => id === one.id || id.startsWith(`${one.id}/`)));
        await store.forget(ids);
        print(`Forgot ${all ? plural(ids.length, "session") : ids.join(", ")}.`);
      });
    });
}
