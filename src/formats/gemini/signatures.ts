import { asString, type JsonObject, omit } from "../../base/json.ts";
import { bothSpellings, field } from "./fields.ts";

// A signature holds the model's reasoning. It stays on the part that it came with, and the first call of a reply needs one.

/** Google takes this where there is no real signature, at some cost in quality. */
const STAND_IN = "skip_thought_signature_validator";

export const signatureOf = (part: unknown): string => asString(field(part, "thoughtSignature"));

export const isCall = (part: unknown): boolean => Boolean(field(part, "functionCall"));

export const withStandInSignature = (part: JsonObject): JsonObject =>
  signatureOf(part) ? part : { ...part, thoughtSignature: STAND_IN };

/** A reply's parts without their reasoning, for a provider that has refused it. */
export function withoutReasoning(parts: JsonObject[]): JsonObject[] {
  const firstCall = parts.find(isCall);
  return parts
    .filter((part) => isCall(part) || !(part.thought || part.text === ""))
    .map((part) => {
      const unsigned = omit(part, bothSpellings("thoughtSignature"));
      return part === firstCall && signatureOf(part) ? withStandInSignature(unsigned) : unsigned;
    });
}
