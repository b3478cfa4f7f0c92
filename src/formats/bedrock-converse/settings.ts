import { asNumber, asObject, asObjects, asString, type JsonObject, omit } from "../../base/json.ts";
import type { WireConversation } from "../../core/transcript/message.ts";
import { requests as messagesRequests, withoutThinking } from "../anthropic/request.ts";
import type { Codec } from "../codec.ts";
import { opaqueText } from "../shared/content.ts";
import { wordsIn } from "./blocks.ts";
import { isCachePoint } from "./cache-points.ts";
import { resultMediaFor, withBase64 } from "./media.ts";

// All of a request but its history. AWS's SDKs name the model in `modelId`, and the proxy puts that of the path in `model`.

export const STORED_FIELDS: Codec["storedFields"] = {
  prompt: ["system", "toolConfig"],
  settings: ["model", "modelId", "inferenceConfig", "additionalModelRequestFields"],
};

export const modelOf = ({ model, modelId }: JsonObject): string => asString(model ?? modelId);

export const toolsOf = ({ toolConfig }: JsonObject): JsonObject[] => asObjects(asObject(toolConfig).tools);

export const nameOf = ({ toolSpec }: JsonObject): string => asString(asObject(toolSpec).name);

/** The fields that go to the model as they are, which for Claude are those of Messages. Bedrock has a second name for one. */
function modelFields({ additionalModelRequestFields }: JsonObject): JsonObject {
  const fields = asObject(additionalModelRequestFields);
  return { ...omit(fields, ["reasoning_config"]), thinking: fields.thinking ?? fields.reasoning_config };
}

export function readSettings(request: JsonObject): Omit<WireConversation, "messages"> {
  const { manualThinking, noEviction, noCompaction, imageCost } = messagesRequests.read(modelFields(request));
  const [model, tools] = [modelOf(request), toolsOf(request).filter((tool) => !isCachePoint(tool))];
  return {
    model,
    system: asObjects(request.system).flatMap((block) => wordsIn(block) ?? []),
    tools: tools.map(opaqueText).join("\n"),
    toolNames: tools.map(nameOf).filter(Boolean),
    maxOutputTokens: asNumber(asObject(request.inferenceConfig).maxTokens),
    recallMedia: resultMediaFor(model),
    imageCost,
    manualThinking,
    noEviction,
    noCompaction,
  };
}

export function withThinkingOff(request: JsonObject): JsonObject {
  const fields = modelFields(request);
  return { ...request, additionalModelRequestFields: { ...fields, ...withoutThinking(fields) } };
}

/** The model's other fields can hold the credentials of an MCP server. */
export function toStorable(request: JsonObject): JsonObject {
  const { thinking } = modelFields(request);
  return {
    ...omit(request, ["additionalModelRequestFields"]),
    ...(request.system ? { system: withBase64(request.system) } : {}),
    ...(thinking ? { additionalModelRequestFields: { thinking } } : {}),
  };
}
