import { leadingItems } from "../formats/history.ts";
import { type Shape, shapeFor } from "../formats/index.ts";
import { withoutToolSecrets } from "../formats/tool-secrets.ts";
import { hashOf } from "../transcript/hash.ts";
import type { Transcript } from "../transcript/transcript.ts";
import { asArray, asObject, type JsonObject, stableStringify } from "../util/json.ts";

// A request can carry credentials in its body, for the MCP servers that a provider calls. So only these fields are
// kept, with those that are numbers or flags.
const SETTINGS = ["model", "thinking", "reasoning", "reasoning_effort", "tool_choice"];
const PROMPT = ["system", "instructions"];

/** A request less its messages: the system prompt, the tools and the plain settings. */
export interface Frame {
  hash: string;
  /** Built only for a session that does not hold it yet. */
  request(): JsonObject;
}

export function frameOf(format: Shape, request: JsonObject, { preamble, conversation }: Transcript): Frame {
  const { historyKey } = shapeFor(format);
  const pick = (keep: (key: string, value: unknown) => boolean) =>
    Object.fromEntries(Object.entries(request).filter(([key, value]) => keep(key, value)));
  const settings = pick((key, value) => SETTINGS.includes(key) || /^(number|boolean)$/.test(typeof value));
  return {
    hash: hashOf(`frame ${format} ${preamble.hash} ${stableStringify(settings)}`),
    request: () => ({
      ...settings,
      ...pick((key) => PROMPT.includes(key)),
      ...(request.tools ? withoutToolSecrets({ tools: asArray(request.tools) }) : {}),
      [historyKey]: leadingItems(request[historyKey], conversation).map(withoutToolSecrets),
    }),
  };
}

/** The request that a stored frame and these messages make up. */
export function joinFrame(format: Shape, frame: unknown, items: unknown[]): JsonObject {
  const { historyKey } = shapeFor(format);
  return { ...asObject(frame), [historyKey]: [...asArray(asObject(frame)[historyKey]), ...items] };
}
