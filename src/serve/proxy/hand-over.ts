import { fork } from "node:child_process";
import { once } from "node:events";
import type { Server } from "node:net";
import { homedir } from "node:os";

/**
 * Gives a listening socket to a program that outlives this one, so that no connection is refused in between. The program
 * sends a message when it has loaded, gets `setup` with the socket, and sends another when it listens.
 */
export async function handOver(options: { program: URL | string; server: Server; setup: object; node?: string }) {
  const { program, server, setup, node } = options;
  const next = fork(program, { detached: true, stdio: "ignore", cwd: homedir(), execPath: node });
  const ended = once(next, "exit").then(() => Promise.reject(new Error("its proxy did not start")));
  const answer = () => Promise.race([once(next, "message"), ended]);
  await answer();
  next.send(setup, server);
  await answer();
  next.disconnect();
  next.unref();
}
