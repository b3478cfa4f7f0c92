import { resolve } from "node:path";
import type { Command } from "commander";
import { followConfigFile } from "../../base/config/config-file.ts";
import { defaultConfigPath, defaultStore } from "../../base/config/home.ts";
import { errorMessage, LeantailError } from "../../base/errors.ts";
import { logLine } from "../../base/log-line.ts";
import { isLoopback } from "../../base/network/is-loopback.ts";
import { announce } from "../../serve/proxy/announce.ts";
import { checkLocation, isFile } from "../../store/open-store.ts";
import { storeOption, text, upstreamOption, wholeNumber } from "../options.ts";
import { print } from "../output.ts";
import { stopSignal } from "../stop-signal.ts";

interface Options {
  port: number;
  host: string;
  requireToken?: boolean;
  upstream?: string;
  store?: string;
}

const log = (message: string) => void process.stderr.write(logLine(message));

export function addServe(program: Command): void {
  program
    .command("serve")
    .description("run the proxy and its dashboard, for any client that takes a base URL")
    .option("--port <number>", "0 picks a free one", wholeNumber(0, 65_535), 8787)
    .option(
      "--host <address>",
      "the address to listen on; off loopback, every request needs a token",
      text,
      "127.0.0.1",
    )
    .option("--require-token", "ask for a token on loopback too, as behind a reverse proxy")
    .addOption(upstreamOption())
    .addOption(storeOption())
    .action(serve);
}

async function serve({ store: location = defaultStore(), ...options }: Options): Promise<void> {
  const config = followConfigFile(defaultConfigPath(), log);
  const requireToken = options.requireToken || !isLoopback(options.host);
  if (requireToken && !Object.keys(config().tenants).length) {
    const why = options.requireToken ? "--require-token" : `listening on ${options.host}`;
    throw new LeantailError("invalid_config", `${why} needs a token; make one with: leantail token add NAME`);
  }
  // A full disk or a closed pipe under the log must not end the proxy.
  process.stderr.on("error", () => {});
  const { startProxy } = await import("../../agents/start-proxy.ts");
  checkLocation(location);
  const { url, instance, ownerToken, runJob, close } = await startProxy({ ...options, store: location, config, log });
  try {
    await runJob("openStore", undefined).catch((error: unknown) =>
      log(`${errorMessage(error)}; until then requests go through without cuts`),
    );
    const redirects = Boolean(options.upstream && !isLoopback(new URL(options.upstream).hostname));
    // `leantail run` shares the announced store. A database's URL may hold a password, so only a file is announced.
    const store = isFile(location) && !requireToken ? resolve(location) : undefined;
    const withdraw = announce({ url, instance, ownerToken, store, redirects }, log);
    const stopped = stopSignal();
    const base = requireToken ? `${url}/t/TOKEN` : url;
    print(
      `leantail is listening on ${url}`,
      `  ANTHROPIC_BASE_URL=${base}`,
      `  OPENAI_BASE_URL=${base}/v1`,
      `  GOOGLE_GEMINI_BASE_URL=${base}`,
      `"leantail dashboard" opens ${url}/dashboard/`,
    );
    await stopped;
    withdraw();
    log("stopping once the running replies end; a second signal stops it now");
  } finally {
    await close();
  }
}
