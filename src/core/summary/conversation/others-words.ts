import { isObject, tryParse } from "../../../base/json.ts";
import { headAndTail, oneLine, slice } from "../../../base/text.ts";
import type { Conventions } from "../../transcript/conventions.ts";
import type { Stretch } from "../../transcript/split-text.ts";
import { MOST_CHARACTERS } from "../prose/plain-text.ts";

/** The agent's own text in an answer is shortened if it is longer than this. */
const LONGEST_QUESTION = 300;
/** A host names the sender within this many characters. */
const HEAD_LENGTH = 2000;
const MOST_DEPTH = 6;

/** Who wrote another agent's message, or on what task, and its words without the host's frame. */
export function readReport({ text, name }: Stretch, { match }: Conventions): { from?: string; words: string } {
  const words = match("report", text)?.[1] ?? text;
  // Some hosts hold the words in a JSON string.
  const unescaped = words.includes("\\n") && tryParse(`"${words}"`);
  return {
    from: name || match("reporter", slice(text, 0, HEAD_LENGTH))?.[1],
    words: typeof unescaped === "string" ? unescaped : words,
  };
}

function stringsIn(value: unknown, depth = 0): string[] {
  if (typeof value === "string") return [value];
  const isNested = depth < MOST_DEPTH && (isObject(value) || Array.isArray(value));
  return isNested ? Object.values(value).flatMap((one) => stringsIn(one, depth + 1)) : [];
}

/** The result of a question to the user, with little of what the agent itself wrote, such as its options' previews. */
export function readAnswer(result: string, input: unknown, { match }: Conventions): string {
  let rest = headAndTail(result, MOST_CHARACTERS, () => "[…]");
  for (const own of stringsIn(input).filter(({ length }) => length > LONGEST_QUESTION))
    for (const form of [own, JSON.stringify(own).slice(1, -1)])
      rest = rest.replaceAll(form, () => oneLine(own, LONGEST_QUESTION / 2));
  let kept = "";
  for (let found = match("besideAnswer", rest); found?.[0]; found = match("besideAnswer", rest)) {
    kept += rest.slice(0, found.index);
    rest = rest.slice(found.index + found[0].length);
  }
  return (kept + rest).trim();
}

/** What the agent said in a call that handed the turn back to the user. */
export const readHandBack = (input: unknown): string => stringsIn(input).join("\n");
