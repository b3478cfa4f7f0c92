import { asArray, asObject, isNumberOrFlag, type JsonObject, stableStringify } from "../base/json.ts";
import { hashText } from "../core/transcript/hash.ts";
import type { Transcript } from "../core/transcript/transcript.ts";
import { codecFor, type MessageFormat } from "./index.ts";
import { leadingItems } from "./shared/history.ts";
import { withoutToolSecrets } from "./shared/tool-secrets.ts";

/**
 * A request less its messages, as it is stored: the system prompt, the tools, and the settings that are numbers, flags
 * or named by the codec. Other fields are left out, since they can hold the credentials of an MCP server.
 */
export interface RequestEnvelope {
  hash: string;
  /** Built only for a session that does not hold it yet. */
  request(): JsonObject;
}

export function readEnvelope(
  format: MessageFormat,
  given: JsonObject,
  { preamble, conversation }: Transcript,
): RequestEnvelope {
  const { historyKey, storedFields, toStorable } = codecFor(format);
  const request = toStorable?.(given) ?? given;
  const pick = (keep: (key: string, value: unknown) => boolean) =>
    Object.fromEntries(Object.entries(request).filter(([key, value]) => keep(key, value)));
  const settings = pick((key, value) => storedFields.settings.includes(key) || isNumberOrFlag(value));
  return {
    hash: hashText(`frame ${format} ${preamble.hash} ${stableStringify(settings)}`),
    request: () => ({
      ...settings,
      ...pick((key) => storedFields.prompt.includes(key)),
      ...(request.tools ? withoutToolSecrets({ tools: asArray(request.tools) }) : {}),
      [historyKey]: leadingItems(request[historyKey], conversation).map(withoutToolSecrets),
    }),
  };
}

/** The request that a stored envelope and these messages make up. */
export function joinEnvelope(format: MessageFormat, envelope: unknown, items: unknown[]): JsonObject {
  const { historyKey } = codecFor(format);
  return { ...asObject(envelope), [historyKey]: [...asArray(asObject(envelope)[historyKey]), ...items] };
}
