import type * as z from "zod";
import { labelCall, readActivity, readScript } from "../transcript/activity.ts";
import { findFailure } from "../transcript/failure.ts";
import { baseName, isNamedBy } from "../transcript/paths.ts";
import { commandsIn, effectOfCommand } from "../transcript/shell.ts";
import type { ToolCall } from "../transcript/transcript.ts";
import type { pinSchema } from "./stored-schemas.ts";

const MOST_NAMED = 3;

/** A line for each call that may have changed a pinned file since its whole text was seen, in ways that the pin lacks. */
export function doubtsAbout({ kind, what, text, hashes }: z.infer<typeof pinSchema>, calls: ToolCall[]): string[] {
  if (kind !== "file") return [];
  const seen = calls.findLastIndex(({ results, arguments: given }) =>
    [...given, ...results].some(({ hash }) => hash === hashes[0]),
  );
  // A pin takes in the edits of a tool, for as long as they fit its budget.
  const isKnown = (call: ToolCall) =>
    text.includes(`[changed in message ${call.message.number} by`) ||
    (!readActivity(call).command &&
      (text.includes(`[edited in message ${call.message.number}:`) ||
        call.results.some((result) => findFailure(result))));
  const later = calls.slice(seen + 1).filter((call) => call.results.length && mayChange(call, what) && !isKnown(call));
  return later
    .slice(-MOST_NAMED)
    .map((call) => `[this may be out of date since message ${call.message.number}: ${labelCall(call, 200)}]`);
}

function mayChange(call: ToolCall, path: string): boolean {
  const { touches } = readActivity(call);
  const covers = (named: string | undefined) =>
    named !== undefined && (isNamedBy(path, named) || isNamedBy(named, path));
  if (touches.some((touch) => covers(touch.path) || covers(touch.to))) return true;
  const script = readScript(call);
  const name = baseName(path);
  return (
    script.includes(name) &&
    commandsIn(script).some((one) => effectOfCommand(one) === "unknown" && one.text.includes(name))
  );
}
