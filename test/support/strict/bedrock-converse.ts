import { checkAnthropic, signatureFor } from "./anthropic.ts";
import { checkText, refuseIf } from "./refusal.ts";

// The rules of Converse, written without the product's code. Bedrock checks its own, and then hands Claude a Messages request.

const FIELDS =
  /^(messages|system|(inference|tool|guardrail|performance|output)Config|additionalModel(RequestFields|ResponseFieldPaths)|promptVariables|requestMetadata|serviceTier|projectIdentifier)$/;
const IN_RESULTS = /^(text|json|image|document|video|searchResult)$/;
const NAME = /^[\w.:-]{1,64}$/;

const toBase64 = (bytes) => (typeof bytes === "string" ? bytes : Buffer.from(bytes).toString("base64"));

function toMessagesBlock(block) {
  const { text, toolUse, toolResult, reasoningContent, image } = block;
  if (text !== undefined) return { type: "text", text };
  if (image?.source.bytes) return { type: "image", data: toBase64(image.source.bytes) };
  if (toolUse && !toolUse.type)
    return { type: "tool_use", id: toolUse.toolUseId, name: toolUse.name, input: toolUse.input };
  if (toolResult && !toolResult.type)
    return { type: "tool_result", tool_use_id: toolResult.toolUseId, content: toolResult.content.map(toMessagesBlock) };
  if (reasoningContent?.reasoningText) return { type: "thinking", ...reasoningContent.reasoningText };
  if (reasoningContent) return { type: "redacted_thinking", data: toBase64(reasoningContent.redactedContent) };
  return { type: "other", block };
}

/** A cache point becomes a mark on the block before it. */
function toMessagesBlocks(blocks = [], convert = toMessagesBlock) {
  const converted = [];
  for (const block of blocks) {
    if (!block.cachePoint) converted.push(convert(block));
    else {
      refuseIf(!converted.length, "There is nothing available to cache. Please remove the invalid cache point.");
      refuseIf(/thinking/.test(converted.at(-1).type), "Cache point cannot be inserted after reasoning block.");
      refuseIf(converted.at(-1).block?.document?.format === "docx", "content.type: Field required");
      converted.at(-1).cache_control = block.cachePoint;
    }
  }
  return converted;
}

const toMessages = ({ model, modelId, system, toolConfig, messages, additionalModelRequestFields: fields }) => ({
  ...fields,
  thinking: fields?.thinking ?? fields?.reasoning_config,
  model: model ?? modelId,
  system: toMessagesBlocks(system),
  tools: toMessagesBlocks(toolConfig?.tools, (tool) => ({ ...tool })),
  messages: messages.map(({ role, content }) => ({ role, content: toMessagesBlocks(content) })),
});

export const signReasoning = (request) => signatureFor(toMessages(request));

function checkBlocks({ model, modelId, messages, system = [], toolConfig }) {
  const outer = messages.flatMap(({ content }) => content);
  const results = outer.flatMap(({ toolResult }) => toolResult ?? []);
  const inner = results.flatMap(({ content }) => content);
  const all = [...(toolConfig?.tools ?? []), ...system, ...outer, ...inner];
  const refuseAny = (some, isWrong, why) => refuseIf(some.some(isWrong), why);
  refuseAny(all, (block) => Object.keys(block).length !== 1, "A block must set exactly one of its keys.");
  refuseAny(inner, (block) => !IN_RESULTS.test(Object.keys(block)), "A toolResult cannot hold this block.");
  refuseAny(
    outer,
    ({ toolUse }) => toolUse && !NAME.test(toolUse.toolUseId),
    "toolUseId failed to satisfy its pattern",
  );
  refuseIf(
    outer.some(({ toolUse, toolResult }) => toolUse || toolResult) &&
      !toolConfig?.tools.some(({ cachePoint }) => !cachePoint),
    "The toolConfig field must be defined when using toolUse and toolResult content blocks.",
  );
  const choice = Object.keys(toolConfig?.toolChoice ?? { auto: {} });
  refuseIf(!/^(auto|any|tool)$/.test(choice), "toolChoice must set one of auto, any and tool.");
  const names = all.flatMap(({ document }) => document?.name ?? []);
  refuseIf(new Set(names).size < names.length, "Messages can't contain duplicate document names.");
  refuseAny(
    names,
    (name) => /[^a-z\d ()[\]-]| {2}/i.test(name),
    "The document file name has a character that is not allowed.",
  );
  refuseIf(all.filter(({ cachePoint }) => cachePoint).length > 4, "A maximum of 4 cache points may be provided.");
  if (!/meta\.|mistral\./.test(model ?? modelId)) return;
  refuseAny(
    all,
    ({ cachePoint }) => cachePoint,
    "You invoked an unsupported model or your request did not allow prompt caching.",
  );
  refuseAny(results, ({ status }) => status, "This model doesn't support the status field.");
  refuseAny(inner, ({ image, document }) => image || document, "This model doesn't support media in a toolResult.");
}

export function checkConverse(request) {
  checkText(request);
  const spoken = request.messages.filter(({ role }) => role !== "system");
  for (const [index, { role, content }] of spoken.entries()) {
    refuseIf(
      role !== (index % 2 ? "assistant" : "user"),
      "A conversation must start with the user, and alternate between roles.",
    );
    refuseIf(!Array.isArray(content) || !content.length, "The content field of a message is empty.");
    const has = (kind) => content.some((block) => block[kind]);
    refuseIf(has("document") && !has("text"), "A text block must be included when using documents.");
  }
  checkBlocks(request);
  checkAnthropic(toMessages(request));
}

/** What only a body can get wrong. */
export function checkConverseBody(body) {
  for (const field of Object.keys(body)) refuseIf(!FIELDS.test(field), `extraneous key [${field}] is not permitted`);
  JSON.stringify(body, (key, value) => {
    refuseIf(/^(bytes|redactedContent)$/.test(key) && typeof value !== "string", `${key} must be in base64`);
    return value;
  });
}
