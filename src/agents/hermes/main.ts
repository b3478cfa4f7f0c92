import { join } from "node:path";
import { createInterface } from "node:readline";
import { LRUCache } from "lru-cache";
import { appendToLog } from "../../base/config/append-to-log.ts";
import { followConfigFile } from "../../base/config/config-file.ts";
import { defaultConfigPath, defaultStore } from "../../base/config/home.ts";
import type { Config } from "../../base/config/schema.ts";
import { withWindows } from "../../base/config/with-windows.ts";
import { errorMessage } from "../../base/errors.ts";
import { callWork } from "../../engine/library/call-work.ts";
import { lazyEngine } from "../../engine/open-engine.ts";
import { renewInBackground } from "../service/ensure-service.ts";
import { readInstallation } from "../service/installation.ts";
import { CONVENTIONS } from "../traits.ts";
import { type Asked, type Chat, METHODS } from "./methods.ts";

// The process behind the Hermes plug-in: `hermes.js LEANTAIL_HOME`. Each line on stdin is a request in JSON. Each line on
// stdout is the answer to one, in any order, or a notice for the user.

process.env.LEANTAIL_HOME = process.argv[2];

const write = (line: object) => void process.stdout.write(`${JSON.stringify(line)}\n`);
const tell = (notice: string) => write({ notice });
const log = appendToLog("hermes");
const following = { orDefaults: true, onFault: tell };
const own = followConfigFile(defaultConfigPath(), log, following);
const ofProfiles = new LRUCache<string, () => Config>({
  max: 100,
  memoMethod: (home) =>
    followConfigFile(join(home, "config.yaml"), log, { ...following, only: ["compression", "eviction"] }),
});
const installation = readInstallation();
if (installation) renewInBackground(installation);
const store = installation?.store ?? defaultStore();
const engine = lazyEngine({ store, config: { retention: own().retention }, onWarning: tell }, CONVENTIONS);

function configFor(chat: Chat): Config {
  const config = own();
  const { compression, eviction } = chat.home ? ofProfiles.memo(chat.home)() : config;
  return withWindows({ ...config, compression, eviction }, [[chat.model ?? "", chat.contextLength]]);
}

async function answer(line: string): Promise<void> {
  const { id, method, ...asked }: Asked & { id: number; method: string } = JSON.parse(line);
  try {
    write({ id, result: await METHODS[method]?.({ ...engine, config: configFor(asked.chat) }, asked, tell) });
  } catch (error) {
    write({ id, error: errorMessage(error) });
  }
  const work = callWork(engine);
  for (const sessionId of engine.unindexed) work.index(sessionId);
  await work.end();
}

const running = new Set<Promise<void>>();
for await (const line of createInterface({ input: process.stdin })) {
  const work: Promise<void> = answer(line).finally(() => running.delete(work));
  running.add(work);
}
await Promise.all(running);
await engine.close();
