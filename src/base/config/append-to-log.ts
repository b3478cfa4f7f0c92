import { appendFileSync } from "node:fs";
import { logLine } from "../log-line.ts";
import { logPath, makeHome } from "./home.ts";

export const appendToLog =
  (name: "run" | "service" | "hermes") =>
  (message: string): void => {
    try {
      makeHome();
      appendFileSync(logPath(name), logLine(message), { mode: 0o600 });
    } catch {
      // The message is dropped: a full disk must not fail a request, and printing would disturb the agent's screen.
    }
  };
