import { appendFileSync } from "node:fs";
import { makeHome, runLogPath } from "../config/home.ts";
import { logLine } from "../util/log-line.ts";

export function appendToRunLog(message: string): void {
  try {
    makeHome();
    appendFileSync(runLogPath(), logLine(message), { mode: 0o600 });
  } catch {
    // The message is dropped: a full disk must not fail a request, and printing would disturb the agent's screen.
  }
}
