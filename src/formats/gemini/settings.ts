import {
  asNumber,
  asObject,
  asObjects,
  asString,
  isNumberOrFlag,
  isObject,
  type JsonObject,
  omit,
  stableStringify,
} from "../../base/json.ts";
import { oncePerValue } from "../../base/once-per-value.ts";
import type { WireConversation } from "../../core/transcript/message.ts";
import type { Codec } from "../codec.ts";
import { bothSpellings, field, partsOf, toContents, toList } from "./fields.ts";
import { RESULT_MEDIA } from "./results.ts";

// All of a request but its history. A body has these fields at its top, and Google's SDKs take them under `config`.

/** From Gemini 3 on, an image of any size costs this much. */
const IMAGE_COST = { patch: 1, maxTokens: 1120 };
/** Under the 100 MB that Google takes. Where a route takes less, its refusal teaches that. */
const MOST_BYTES = 90e6;
const PROMPT = bothSpellings("systemInstruction");
const SETTINGS = bothSpellings("generationConfig", "toolConfig", "thinkingConfig", "cachedContent");

export const STORED_FIELDS: Codec["storedFields"] = { prompt: PROMPT, settings: ["model", "config", ...SETTINGS] };

export const declarationsIn = (tools: unknown): JsonObject[] =>
  toList(tools).flatMap((tool) => asObjects(toList(field(tool, "functionDeclarations"))));

/**
 * A tool of the provider's own is reduced to its name, as its settings can hold keys. One that the SDK calls by itself is
 * a live object, and is left out.
 */
function withoutSecrets(tool: unknown): JsonObject {
  const kinds = asObject(tool).callTool ? [] : Object.entries(asObject(tool));
  const declares = bothSpellings("functionDeclarations");
  return Object.fromEntries(kinds.map(([kind, value]) => [kind, declares.includes(kind) ? value : {}]));
}

const describeTool = oncePerValue((tool) => stableStringify(withoutSecrets(tool)));

export function readSettings(request: JsonObject): Omit<WireConversation, "messages"> {
  const settings = isObject(request.config) ? request.config : request;
  const held = field(settings, "cachedContent") ? "the provider holds this history (cachedContent)" : undefined;
  const system = toContents(field(settings, "systemInstruction")).flatMap(partsOf);
  return {
    // A model can be named by its whole resource, as in `publishers/google/models/gemini-4-neon`.
    model: asString(request.model).replace(/^(.*\/)?models\//, ""),
    system: system.map(({ text }) => asString(text)),
    tools: toList(settings.tools).map(describeTool).join("\n"),
    toolNames: declarationsIn(settings.tools).map(({ name }) => asString(name)),
    continues: Boolean(field(settings, "continuationToken")),
    held: Boolean(held),
    maxOutputTokens: asNumber(field(field(settings, "generationConfig") ?? settings, "maxOutputTokens")),
    imageCost: IMAGE_COST,
    recallMedia: RESULT_MEDIA,
    unsureCache: true,
    // Gemini CLI does so once its history passes 256 KB.
    resultsShrink: true,
    mostBytes: MOST_BYTES,
    noEviction: held,
    noCompaction: held,
  };
}

/** The SDK's `config` also holds HTTP headers and live objects, so only what is known to be harmless is kept of it. */
export function toStorable(request: JsonObject): JsonObject {
  const withSafeTools = (settings: JsonObject) =>
    settings.tools ? { ...settings, tools: toList(settings.tools).map(withoutSecrets) } : settings;
  if (!isObject(request.config)) return withSafeTools(omit(request, ["config"]));
  const kept = Object.entries(request.config).filter(
    ([key, value]) => ["tools", ...PROMPT, ...SETTINGS].includes(key) || isNumberOrFlag(value),
  );
  return { ...withSafeTools(request), config: withSafeTools(Object.fromEntries(kept)) };
}
