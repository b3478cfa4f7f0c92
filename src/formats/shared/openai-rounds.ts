import { asNumber, asObject, asObjects, asString, isObject, type JsonObject, tryParse } from "../../base/json.ts";
import { sum } from "../../base/lists.ts";
import type { Answer, Rounds } from "../rounds.ts";

// What the rounds of Chat Completions and of Responses have in common.

const MOST_TOOLS = 128;
const HOSTED_TOOL = /^(web_search|file_search|code_interpreter|image_generation|mcp$)/;

export const roomIn: Rounds["roomIn"] = ({ n, background, tools, tool_choice, response_format, text }) => {
  const own = asObjects(tools);
  // Several choices, or a reply that another request fetches, cannot be joined. Some models take hosted tools alone.
  const hostedOnly = own.length > 0 && own.every(({ type }) => HOSTED_TOOL.test(asString(type)));
  if (asNumber(n) > 1 || background || hostedOnly || own.length + 2 > MOST_TOOLS) return "none";
  // The texts of two rounds are not one JSON value.
  const structured = asString(asObject(response_format ?? asObject(text).format).type).startsWith("json");
  return isObject(tool_choice) || tool_choice === "none" || structured ? "fixed" : "free";
};

// A client that requires a call must still get one.
export const withoutRecall: Rounds["withoutRecall"] = (request, isOurs) =>
  request.tool_choice === "required" && request.tools
    ? { ...request, tools: asObjects(request.tools).filter((tool) => !isOurs(asObject(tool.function ?? tool).name)) }
    : { ...request, tool_choice: "none" };

export const toDataUrl = (media: Answer["media"]): string => `data:${media?.mediaType};base64,${media?.data}`;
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
