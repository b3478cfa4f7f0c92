import { asNumber, asObject, asString, isObject, type JsonObject, tryParse } from "../../util/json.ts";
import { sum } from "../../util/lists.ts";
import type { Answer, Rounds } from "./rounds.ts";

// What the rounds of Chat Completions and of Responses have in common.

export const choiceOf: Rounds["choiceOf"] = ({ n, tool_choice }) => {
  if (asNumber(n) > 1) return "several";
  return isObject(tool_choice) || tool_choice === "none" ? "fixed" : "free";
};

export const withoutCalls: Rounds["withoutCalls"] = (request) => ({ ...request, tool_choice: "none" });

export const dataUrlOf = (media: Answer["media"]): string => `data:${media?.mediaType};base64,${media?.data}`;
export const isImage = ({ media }: Answer): boolean => Boolean(media?.mediaType.startsWith("image/"));

/** Arguments that were cut short could not be sent back. */
export const wholeArguments = (source: unknown): string =>
  isObject(tryParse(asString(source))) ? asString(source) : "{}";

/** The last round's usage, with the output of all. */
export function joinUsage(replies: JsonObject[], [input, output]: [string, string]): unknown {
  const last = replies.at(-1)?.usage;
  if (!isObject(last)) return last;
  const written = sum(replies, ({ usage }) => asNumber(asObject(usage)[output]));
  return { ...last, [output]: written, total_tokens: asNumber(last[input]) + written };
}
