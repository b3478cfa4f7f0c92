import { once } from "node:events";
import { constants } from "node:os";
import spawn from "cross-spawn";
import type { Env } from "../agent.ts";

const KEYBOARD_SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];

/** Runs a program on this terminal, and returns its exit code as a shell would give it. */
export async function launch(command: string, args: string[], env: Env): Promise<number> {
  const child = spawn(command, args, { env, stdio: "inherit" });
  // A terminal already sends Ctrl-C to the child. Forwarding it would deliver it twice, which agents take as "quit".
  const onTerminal = process.stdin.isTTY || process.stderr.isTTY;
  const pass = (signal: NodeJS.Signals) => {
    if (!(onTerminal && KEYBOARD_SIGNALS.includes(signal))) child.kill(signal);
  };
  const signals: NodeJS.Signals[] = ["SIGTERM", "SIGHUP", ...KEYBOARD_SIGNALS];
  for (const signal of signals) process.on(signal, pass);
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return code ?? 128 + constants.signals[signal];
  } finally {
    for (const signal of signals) process.off(signal, pass);
  }
}
