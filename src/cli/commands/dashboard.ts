import type { Command } from "commander";
import { followConfigFile } from "../../base/config/config-file.ts";
import { defaultConfigPath } from "../../base/config/home.ts";
import type { Config } from "../../base/config/schema.ts";
import { refuse } from "../../base/errors.ts";
import { asObject } from "../../base/json.ts";
import { type Announcement, findRunningProxy } from "../../serve/proxy/announce.ts";
import type { Stores } from "../../store/open-store.ts";
import { DEMO_CONFIG, playDemo } from "../demo/run-demo.ts";
import { offlineConfig } from "../for-each-log.ts";
import { storeOption, wholeNumber } from "../options.ts";
import { print, tell } from "../output.ts";
import { listLogs, playLogs } from "../play-logs.ts";
import { stopSignal } from "../stop-signal.ts";
import { withStores } from "../with-engine.ts";

export function addDashboard(program: Command): void {
  program
    .command("dashboard")
    .description("open the dashboard: that of a running proxy, or else one of its own")
    .option("--demo", "show the demo's scripted session; stores nothing")
    .option("--replay <files...>", "show what the model would have seen in these logs; stores nothing")
    .option("--port <number>", "for a dashboard of its own; by default a free one", wholeNumber(0, 65_535))
    .option("--no-open", "only print the link")
    .addOption(storeOption())
    .action(async ({ demo, replay: files, port, store, open }) => {
      const played = demo || files;
      if (played && store) throw refuse("--demo and --replay show no store, so they take no --store");
      const running = played || store || port !== undefined ? undefined : await findRunningProxy();
      if (running) return show(running, open);

      const { startProxy } = await import("../../agents/start-proxy.ts");
      // A played session is priced by the settings that it was played with.
      const fixed = played && (files ? offlineConfig() : DEMO_CONFIG);
      const config = fixed ? () => fixed : followConfigFile(defaultConfigPath(), tell);
      await withStores({ store: played ? ":memory:" : store }, async (stores) => {
        const notice = played ? await playInto(stores, config(), demo, files) : undefined;
        const server = await startProxy({ store: stores, config, log: tell, port, relays: false, notice });
        const stopped = stopSignal();
        await show(server, open);
        print("Ctrl-C stops it.");
        await stopped;
        await server.close({ now: true });
      });
    });
}

/** Returns what the dashboard must say of these sessions. */
async function playInto(stores: Stores, config: Config, demo?: boolean, files: string[] = []): Promise<string> {
  const logs = files.length ? await playLogs({ sources: listLogs(files), named: true, config, keeps: "dump" }) : [];
  const dumps = logs.flatMap(({ dump }) => dump ?? []);
  if (demo) dumps.push((await playDemo(config)).dump());
  if (!dumps.length) throw refuse("no log could be read, so there is nothing to show");
  for (const dump of dumps) await stores.of().restore(dump);
  return `${files.length ? "These are replayed logs" : "This is a made-up, scripted session"}. No model was called: the bill is for input, by a model of the prompt cache, and a call that lacked a fact is charged a recall.`;
}

async function show({ url, ownerToken }: Pick<Announcement, "url" | "ownerToken">, opens: boolean): Promise<void> {
  const page = `${url}/dashboard/`;
  print(`The dashboard is at ${page}#token=${ownerToken}`);
  if (!opens) return;
  try {
    // Other users can read a browser's command line, so it gets a ticket that works once, and not the token.
    const reply = await fetch(`${page}api/ticket`, { method: "POST", headers: { "x-leantail-token": ownerToken } });
    const { default: open } = await import("open");
    await open(`${page}#ticket=${asObject(await reply.json()).ticket}`);
  } catch {
    tell("no browser could be started; open the link yourself");
  }
}
