import { spawn } from "node:child_process";

/**
 * Has a command run if this process dies. A shell waits on a pipe, which the system closes however the process ends.
 * Returns a function that calls it off. Where there is no `sh`, the agent's next hook starts the service.
 */
export function restartOnCrash(command: string[]): () => void {
  const script = 'read -r _ || { sleep 1; exec "$@"; }';
  const watcher = spawn("/bin/sh", ["-c", script, "leantail-watcher", ...command], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  watcher.on("error", () => {}).unref();
  watcher.stdin.on("error", () => {});
  return () => void watcher.stdin.end("\n");
}
