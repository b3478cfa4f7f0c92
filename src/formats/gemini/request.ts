import { readServiceTier } from "../../base/config/service-tiers.ts";
import { asNumber, asObject, asString, isObject, type JsonObject, omit, stableStringify } from "../../base/json.ts";
import { flatMap } from "../../base/lists.ts";
import { oncePerValue } from "../../base/once-per-value.ts";
import type { KeptMessage, Message, OpeningPiece, Part, PartEdit } from "../../core/transcript/message.ts";
import type { Codec } from "../codec.ts";
import { droppedKeys, readCall } from "../shared/calls.ts";
import { placeMessage } from "../shared/history.ts";
import { bothSpellings, field, keyIn, partsOf, toContents, withMembers } from "./fields.ts";
import { idByPlace, pairResults } from "./pair-results.ts";
import { editResult, readMedia, readResult } from "./results.ts";
import { readSettings, STORED_FIELDS, toStorable } from "./settings.ts";
import { isCall, signatureOf, withoutReasoning } from "./signatures.ts";

function readPart(part: JsonObject, block: number, isReply: boolean): Part[] {
  const [call, result] = [asObject(field(part, "functionCall")), field(part, "functionResponse")];
  if (call.name)
    return readCall(asObject(call.args), {
      id: asString(call.id) || idByPlace(block),
      tool: asString(call.name),
      block,
    });
  if (isObject(result)) return readResult(result, block);
  if (part.thought) return [];
  const media = readMedia(part);
  // An image that the model made is signed, and a placeholder would stand among its own words.
  if (media) return [{ kind: "media", ...media, block, fixed: isReply }];
  if (part.text && typeof part.text === "string") return [{ kind: "text", text: part.text, block }];
  const text = stableStringify(part, ["text", "thought", ...bothSpellings("thoughtSignature")]);
  return text === "{}" ? [] : [{ kind: "other", text, block }];
}

const readContent = oncePerValue((content): Message => {
  const isReply = asObject(content).role === "model";
  const given = partsOf(content);
  const thoughts = given.filter(({ thought }) => thought);
  const signature = given.map(signatureOf).find(Boolean) ?? "";
  const text = thoughts.map((thought) => asString(thought.text)).join("");
  return {
    role: isReply ? "assistant" : "user",
    position: 0,
    items: [content],
    parts: flatMap(given, (part, block) => readPart(part, block, isReply)),
    thinking: isReply && (text || signature) ? { text, signature } : undefined,
  };
});

/** A call or a result is edited inside its part, so that a signature stays where it is. */
function writePart(part: JsonObject, block: number, edits: PartEdit[]): JsonObject {
  const own = edits.filter((edit) => edit.part.block === block);
  if (!own[0]) return part;
  if (own[0].part.kind === "argument") {
    const { args } = asObject(field(part, "functionCall"));
    return withMembers(part, "functionCall", { args: omit(asObject(args), droppedKeys(own, block)) });
  }
  const result = field(part, "functionResponse");
  if (!isObject(result) || isCall(part)) return { text: own[0].replace };
  return { ...part, [keyIn(part, "functionResponse")]: editResult(result, own) };
}

/** Empty where removing its reasoning leaves nothing. */
function writeContent({ message, edits, dropThinking, reminders = [] }: KeptMessage): unknown[] {
  if (!edits.length && !dropThinking && !reminders.length) return message.items;
  const edited = partsOf(message.items[0]).map((part, block) => writePart(part, block, edits));
  const parts = [...(dropThinking ? withoutReasoning(edited) : edited), ...reminders.map((text) => ({ text }))];
  return parts.length ? [{ ...asObject(message.items[0]), parts }] : [];
}

const writePiece = (piece: OpeningPiece) =>
  typeof piece === "string" ? { text: piece } : partsOf(piece.message.items[0])[piece.part.block];

export const requests: Codec = {
  historyKey: "contents",
  storedFields: STORED_FIELDS,
  toStorable,
  needsNoList: ({ contents }) => typeof contents === "string" || isObject(contents),
  read: (request) => ({
    ...readSettings(request),
    messages: pairResults(toContents(request.contents).map((item, at) => placeMessage(readContent(item), at))),
  }),
  // Google checks signatures from the user's last words on. A summary takes the place of those only if all the tail follows
  // them, so it brings no older call under that check.
  write: (request, _, { opening, kept }) => ({
    ...request,
    contents: [
      ...(opening.length ? [{ role: "user", parts: opening.map(writePiece) }] : []),
      ...flatMap(kept, writeContent),
    ],
  }),
  readUsage(usage) {
    const count = (name: string) => asNumber(field(usage, name));
    return {
      promptTokens: count("promptTokenCount") + count("toolUsePromptTokenCount"),
      cacheReadTokens: count("cachedContentTokenCount"),
      cacheWriteTokens: 0,
      outputTokens: count("candidatesTokenCount") + count("thoughtsTokenCount"),
      tier: readServiceTier(field(usage, "serviceTier") ?? field(usage, "trafficType")),
    };
  },
  // The SDK adds up the requests of a reply that it has continued, and keeps the first one's count apart.
  sumsRounds: (usage) =>
    Boolean(field(usage, "toolUsePromptTokenCount")) ||
    (usage.initialPromptTokenCount ?? usage.promptTokenCount) !== usage.promptTokenCount,
};
