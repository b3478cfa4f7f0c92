import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";

/** Starts a program in a terminal, with a tmux server of its own. */
export function openTerminal({ cli, cwd, env }, command) {
  const options = { cwd, env: { ...env, LANG: "C.UTF-8" }, encoding: "utf8" };
  const tmux = (...args) => execFileSync("tmux", ["-u", "-S", join(cli.home, "tmux"), ...args], options);
  tmux("new-session", "-d", "-x", "180", "-y", "50", ...command);
  // The server has ended already if the program has.
  onTestFinished(() => spawnSync("tmux", ["-S", join(cli.home, "tmux"), "kill-server"]));
  const screen = () => tmux("capture-pane", "-p");
  const shows = (pattern) => expect.poll(screen, { timeout: 60_000, interval: 200 }).toMatch(pattern);
  const press = (key) => tmux("send-keys", key);
  return {
    shows,
    /** Codex drops the keys that reach a menu just as it opens, so the number is pressed until the menu follows. */
    async choose(number) {
      const pressAndLook = () => {
        press(String(number));
        return screen();
      };
      await expect.poll(pressAndLook, { timeout: 60_000, interval: 500 }).toContain(`› ${number}.`);
      press("Enter");
    },
    async type(text) {
      tmux("send-keys", "-l", text);
      await shows(text);
      // Codex takes an Enter that follows the text at once for part of a paste.
      await new Promise((resolve) => setTimeout(resolve, 500));
      press("Enter");
    },
  };
}
