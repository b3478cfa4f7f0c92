import { fork } from "node:child_process";
import { once } from "node:events";
import type { Server } from "node:net";
import { homedir } from "node:os";
import type { AgentName } from "./index.ts";

/** All that the proxy of a run is started with. It travels between processes, and is never written down. */
export interface RunSetup {
  name: AgentName;
  args: string[];
  cwd: string;
  folder: string;
  store: string;
  upstream?: string;
  via: [name: string, url: string][];
}

/** Gives a run's listening socket to a process that outlives this one, so that no connection is refused in between. */
export async function handOver(server: Server, setup: RunSetup): Promise<void> {
  const keeper = fork(new URL("./run-keeper.js", import.meta.url), { detached: true, stdio: "ignore", cwd: homedir() });
  const ended = once(keeper, "exit").then(() => Promise.reject(new Error("its proxy did not start")));
  const answer = () => Promise.race([once(keeper, "message"), ended]);
  await answer();
  keeper.send(setup, server);
  await answer();
  keeper.disconnect();
  keeper.unref();
}
