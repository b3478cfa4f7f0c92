import { asString, asText } from "../../../base/json.ts";
import { oneLine, slice } from "../../../base/text.ts";
import { bareName, nameTool, readActivity, readScript } from "../../transcript/activity.ts";
import { quote } from "../../transcript/quote.ts";
import { commandsIn, type Effect, effectOfCommand, strongestEffect } from "../../transcript/shell.ts";
import type { ToolCall } from "../../transcript/transcript.ts";

// Verbs in a tool's name that mark it as read-only. Any other tool may have changed something, so its effect is "acts".
const LOOKING_VERB =
  /^(?:get|list|ls|read|view|search|find|grep|glob|fetch|query|lookup|describe|show|status|wait|agent|stdin|snapshot|screenshot|think)$/;
const ACTING_VERB = /^(?:send|post|create|add|update|set|delete|remove|reply|publish|submit|mark)$/;
const CHANGES_DATA = /^\s{0,9}(?:insert|update|delete|drop|alter|create|truncate|mutation)\s/i;
const MOST_ARGUMENTS = 12;

export interface CallDescription {
  effect: Effect;
  /** The call in about `length` characters, safe to print in a view. */
  label(length: number): string;
}

/**
 * Gives a call's effect and a label for it. The label of a script shows only the commands that matter to that effect.
 */
export function describeCall(call: ToolCall, shortenPaths: (text: string) => string): CallDescription {
  const { tool, input } = call.part;
  const { read, changed, command, target } = readActivity(call);
  const safe = (text: string, length: number) => oneLine(shortenPaths(quote(slice(text, 0, length * 8))), length);
  const name = safe(nameTool(call), 80);
  if (command) {
    const commands = commandsIn(readScript(call)).map((one) => ({ ...one, effect: effectOfCommand(one) }));
    const effect = strongestEffect(commands);
    const shown = commands
      .filter((one) =>
        effect === "looks" ? !one.piped && one.words[0] !== "cd" : one.effect === effect || one.effect === "checks",
      )
      .map(({ text }) => text.replace(/ 2>&1|\$\(cat <<-? ?['"]?\w+['"]?\n/g, ""));
    const text = shown.join("; ") || command;
    // A short label keeps only the first paragraph of a commit message or a pull request's text, which is its subject.
    return { effect, label: (length) => `\`${safe(length < 200 ? text.replace(/\n\n[^;]*/g, "…") : text, length)}\`` };
  }
  const verbs = `${bareName(tool)} ${asText(input.action ?? "").slice(0, 40)}`
    .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
    .toLowerCase()
    .split(/[^a-z]+/);
  const acts = verbs.some((verb) => ACTING_VERB.test(verb)) || CHANGES_DATA.test(asString(input.query ?? input.sql));
  const looks = !acts && verbs.some((verb) => LOOKING_VERB.test(verb));
  if (read || changed.length || (looks && target))
    return { effect: "looks", label: (length) => `${name} \`${safe(target, length)}\`` };

  // String arguments, such as a recipient or a message, say the most, so they come before flags and numbers.
  const values = Object.entries(input)
    .filter(([, value]) => value != null && value !== "")
    .sort(([, a], [, b]) => Number(typeof b === "string") - Number(typeof a === "string"))
    .slice(0, MOST_ARGUMENTS);
  // Each value is redacted together with its key, because a password can only be recognised by its key.
  const argument = (key: string, value: unknown, length: number) =>
    quote(`${safe(key, 30)}=${JSON.stringify(safe(asText(value), length))}`);
  const label = (length: number) =>
    [name, ...values.map(([key, value]) => argument(key, value, length * 0.6))].join(" ");
  return { effect: looks ? "looks" : "acts", label };
}
