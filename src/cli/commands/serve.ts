import { once } from "node:events";
import { resolve } from "node:path";
import type { Command } from "commander";
import { followConfigFile } from "../../config/config-file.ts";
import { defaultConfigPath, defaultStorePath } from "../../config/home.ts";
import { announce } from "../../proxy/announce.ts";
import { isLoopback } from "../../util/http.ts";
import { storeOption, text, upstreamOption, wholeNumber } from "../options.ts";
import { logLine, print } from "../output.ts";
import { withStore } from "../with-engine.ts";

interface Options {
  port: number;
  host: string;
  upstream?: string;
  store?: string;
}

const log = (message: string) => void process.stderr.write(logLine(message));

export function addServe(program: Command): void {
  program
    .command("serve")
    .description("run the proxy, for any client that takes a base URL")
    .option("--port <number>", "0 picks a free one", wholeNumber(0, 65_535), 8787)
    .option("--host <address>", "the address to listen on", text, "127.0.0.1")
    .addOption(upstreamOption())
    .addOption(storeOption())
    .action(async ({ store: location = defaultStorePath(), ...options }: Options) => {
      const config = followConfigFile(defaultConfigPath(), log);
      const { startProxy } = await import("../../proxy/start-proxy.ts");
      await withStore(location, async (store) => {
        const { url, instance, close } = await startProxy({ ...options, store, config, log });
        const redirects = Boolean(options.upstream && !isLoopback(new URL(options.upstream).hostname));
        // `leantail run` reads what it saved from the store, so it cannot join a proxy whose store is in memory.
        const withdraw =
          location === ":memory:" ? undefined : announce({ url, instance, store: resolve(location), redirects });
        const stopped = stopSignal();
        print(`leantail is listening on ${url}`, `  ANTHROPIC_BASE_URL=${url}`, `  OPENAI_BASE_URL=${url}/v1`);
        if (!isLoopback(options.host)) log("anyone who can reach this address can use the proxy, which has no login");
        await stopped;
        withdraw?.();
        log("stopping once the running replies end; a second signal stops it now");
        await close();
      });
    });
}

/** It takes its listeners away, so that a second signal ends the process as usual. */
async function stopSignal(): Promise<void> {
  const listening = new AbortController();
  await Promise.any(["SIGINT", "SIGTERM"].map((name) => once(process, name, { signal: listening.signal })));
  listening.abort();
}
