import { readServiceTier } from "../../base/config/service-tiers.ts";
import { asArray, asNumber, asObject, asObjects, asString, type JsonObject, omit } from "../../base/json.ts";
import type { Conversation, Media, PartEdit, WireConversation } from "../../core/transcript/message.ts";
import type { Endpoint, Usage } from "../codec.ts";
import type { Composer } from "../composer.ts";
import { editedText, mediaAt, opaqueText } from "./content.ts";

// What Chat Completions and Responses have in common.

const HOUR = 3_600_000;
/** Lifetimes by `prompt_cache_retention`. "24h" is only an upper bound, so far less is counted on. */
const RETENTIONS = new Map<unknown, Conversation["cache"]>([
  ["24h", { ttlMs: HOUR / 2, write: 1 }],
  ["in_memory", { ttlMs: HOUR / 6, write: 1 }],
  ["in-memory", { ttlMs: HOUR / 6, write: 1 }],
]);

/** A tool in a namespace is called by both names. */
export function listToolNames(tools: unknown): string[] {
  return asObjects(tools).flatMap((tool) => {
    const name = asString(asObject(tool.function ?? tool.custom ?? tool).name ?? tool.type);
    return tool.type === "namespace" ? listToolNames(tool.tools).map((inner) => `${name}.${inner}`) : [name];
  });
}

export function readSettings(request: JsonObject): Omit<WireConversation, "system" | "messages"> {
  const long = asObject(request.prompt_cache_options).ttl === "12h" ? { ttlMs: 12 * HOUR, write: 2.5 } : undefined;
  return {
    model: asString(request.model),
    tools: asArray(request.tools).map(opaqueText).join("\n"),
    toolNames: listToolNames(request.tools),
    maxOutputTokens: asNumber(request.max_output_tokens ?? request.max_completion_tokens ?? request.max_tokens),
    imageCost: { patch: 29, maxTokens: 12_000 },
    cache: long ?? RETENTIONS.get(request.prompt_cache_retention),
  };
}

export function readMedia(block: JsonObject): Media | undefined {
  if (block.type === "image_url" || block.type === "input_image" || block.type === "computer_screenshot") {
    return mediaAt(asString(asObject(block.image_url).url ?? block.image_url ?? block.file_id), "image");
  }
  if (block.type === "file" || block.type === "input_file") {
    const file = asObject(block.file ?? block);
    const data = asString(file.file_data);
    if (data && !data.startsWith("data:")) return { text: data, mediaType: "application/octet-stream", binary: true };
    return mediaAt(data || asString(file.file_url ?? file.file_id), "file");
  }
  // Compatible servers take these two.
  if (block.type === "video_url" || block.type === "input_video")
    return mediaAt(asString(asObject(block.video_url).url ?? block.video_url ?? block.file_id), "video");
  if (block.type === "audio_url") return mediaAt(asString(asObject(block.audio_url).url ?? block.audio_url), "audio");
  if (block.type !== "input_audio") return undefined;
  const audio = asObject(block.input_audio ?? block);
  if (audio.audio_url) return mediaAt(asString(audio.audio_url), "audio");
  return { text: asString(audio.data), mediaType: `audio/${asString(audio.format)}`, binary: true };
}

// One transparent pixel. A computer call's output must be an image.
const BLANK_SCREENSHOT =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

export const withBlankScreenshot = (block: unknown, urlKey = "image_url", fileKey = "file_id"): JsonObject => ({
  ...omit(asObject(block), [fileKey]),
  [urlKey]: BLANK_SCREENSHOT,
});

/** Each command of a shell call keeps its outcome, and the last one's output takes the edit. */
export function editShellRuns(given: JsonObject[], edit: PartEdit | undefined): JsonObject[] {
  const runs = given.map((run) => (edit?.replace ? { ...run, stdout: "", stderr: "" } : run));
  const last = runs.pop();
  return last ? [...runs, { ...last, stdout: editedText(asString(last.stdout), edit) }] : [];
}

export function readUsage(usage: JsonObject): Usage {
  const details = asObject(usage.prompt_tokens_details ?? usage.input_tokens_details);
  return {
    promptTokens: asNumber(usage.prompt_tokens ?? usage.input_tokens),
    cacheReadTokens: asNumber(details.cached_tokens || usage.prompt_cache_hit_tokens || usage.cached_tokens),
    cacheWriteTokens: asNumber(details.cache_write_tokens),
    outputTokens: asNumber(usage.completion_tokens ?? usage.output_tokens),
    tier: readServiceTier(usage.service_tier),
  };
}

/** A reply names its tier beside its usage. */
export const withTier = (usage: unknown, tier: unknown): unknown =>
  usage && tier ? { ...asObject(usage), service_tier: tier } : usage;

/** A ChatGPT login works only at ChatGPT's own address. */
export const defaultUpstream: Endpoint["defaultUpstream"] = (path, headers) =>
  headers.has("chatgpt-account-id")
    ? { base: "https://chatgpt.com/backend-api/codex", path: path.replace(/^\/(v1|codex)(?=\/)/, "") }
    : { base: "https://api.openai.com", path };

export const isOpenAiReasoner = (model: string): boolean => /^(gpt-[5-9]|o\d)/.test(model);

export const CREDENTIALS: Pick<Composer, "variables" | "headers"> = {
  variables: { key: "OPENAI_API_KEY", baseUrl: "OPENAI_BASE_URL" },
  headers: (key): Record<string, string> => (key ? { authorization: `Bearer ${key}` } : {}),
};
