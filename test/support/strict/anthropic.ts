import { createHash } from "node:crypto";
import { checkCacheControl } from "./cache-marks.ts";
import { checkText, refuseIf } from "./refusal.ts";

// The rules of the Messages API, written without the product's code.

export function blocksOf(content) {
  if (typeof content !== "string") return content ?? [];
  return [{ type: "text", text: content }];
}
const isResult = ({ type }) => type === "tool_result";
const isThinking = ({ type }) => type === "thinking" || type === "redacted_thinking";
const bindsThinking = (model) => /(opus|sonnet|haiku)-5-[5-9]/.test(model);
const digest = (text) => createHash("sha1").update(text).digest("hex");

const canonical = (value) =>
  JSON.stringify(value, (key, child) => {
    if (key === "cache_control") return undefined;
    if (key === "content" && typeof child === "string") return blocksOf(child);
    return child?.constructor === Object ? Object.fromEntries(Object.entries(child).sort()) : child;
  });

/** Calls `visit` at each thinking block, and returns the signature for a block that comes next. */
function walk(request, visit = (_block, _prefix, _previous) => {}) {
  const system = blocksOf(request.system).filter(({ text }) => !text.startsWith("x-anthropic-billing-header"));
  const tools = (request.tools ?? []).filter((tool) => !tool.defer_loading).map(canonical);
  let prefix = digest(canonical([system, tools.sort()]));
  let previous = "";
  for (const { role, content } of request.messages) {
    for (const block of blocksOf(content)) {
      if (!isThinking(block)) prefix = digest(prefix + role + canonical(block));
      else {
        visit(block, prefix, previous);
        previous = (block.signature ?? block.data).split(".")[0];
      }
    }
  }
  return `${prefix}.${previous}`;
}

/** It names everything visible before the block, and the thinking block before it. */
export const signatureFor = (request) => walk(request);

function checkThinking(request, turns) {
  if (bindsThinking(request.model)) {
    walk(request, (block, prefix, previous) => {
      const [boundTo, follows] = (block.signature ?? block.data).split(".");
      refuseIf(
        boundTo !== prefix || (previous && follows !== previous),
        "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
      );
    });
  }
  const spoke = turns.findLastIndex(({ role, blocks }) => role === "user" && blocks[0].type !== "tool_result");
  const opening = turns[spoke + 1]?.blocks[0];
  refuseIf(
    request.thinking?.type === "enabled" && opening && !isThinking(opening),
    "the last assistant turn must start with thinking",
  );
  const clearsThinking = request.context_management?.edits?.some(({ type }) => type.startsWith("clear_thinking"));
  refuseIf(clearsThinking && request.thinking?.type === "disabled", "clear_thinking requires thinking to be enabled");
}

function checkPairs(turns) {
  let open = [];
  for (const { role, blocks } of turns) {
    const answered = blocks.flatMap((block) => (isResult(block) ? [block.tool_use_id] : []));
    refuseIf(
      open.some((id) => !answered.includes(id)),
      "`tool_use` ids were found without `tool_result` blocks immediately after",
    );
    refuseIf(
      answered.some((id) => !open.includes(id)),
      "unexpected `tool_use_id` found in `tool_result` blocks",
    );
    refuseIf(blocks.findLastIndex(isResult) >= answered.length, "results must come before any text");
    const calls = blocks.filter(({ type }) => type === "tool_use");
    refuseIf(
      calls.some(({ input }) => input?.constructor !== Object),
      "tool_use.input must be an object",
    );
    refuseIf(role === "user" && (calls.length || blocks.some(isThinking)), "a user message cannot call or think");
    open = calls.map(({ id }) => id);
  }
}

export function checkAnthropic(request) {
  checkText(request);
  const { messages } = request;
  refuseIf(messages[0]?.role !== "user", "the first message must use the user role");
  const turns = [];
  for (const [index, { role, content }] of messages.entries()) {
    if (role === "system") {
      const next = messages.slice(index).find((message) => message.role !== "system");
      refuseIf(
        turns.at(-1).role !== "user" || next?.role === "user",
        "a system message must follow the user and precede a reply",
      );
      continue;
    }
    refuseIf(!content.length, "all messages must have non-empty content");
    // The API joins messages of one role that follow each other.
    const earlier = turns.at(-1)?.role === role ? turns.pop().blocks : [];
    turns.push({ role, blocks: [...earlier, ...blocksOf(content)] });
  }
  refuseIf(turns.at(-1).role !== "user", "this model does not support assistant message prefill");

  const inner = (block) => [block, ...(Array.isArray(block.content) ? block.content : [])];
  const blocks = messages.flatMap(({ content }) => blocksOf(content)).flatMap(inner);
  refuseIf(
    blocks.some(({ type, text }) => type === "text" && !text?.trim()),
    "text content blocks must be non-empty",
  );
  checkCacheControl([...(request.tools ?? []), ...blocksOf(request.system), ...blocks, request]);
  const results = blocks.filter(({ type }) => type === "search_result");
  const citations = blocks.flatMap(({ citations }) => (Array.isArray(citations) ? citations : []));
  refuseIf(
    citations.some((one) => one.search_result_index >= results.length),
    "Could not find search result for citation index",
  );
  const needsOutput =
    request.stream ||
    request.thinking?.type === "enabled" ||
    request.output_config?.format ||
    /^(any|tool)$/.test(request.tool_choice?.type);
  refuseIf(request.max_tokens === 0 && needsOutput, "max_tokens: 0 cannot be used with this request");
  checkPairs(turns);
  checkThinking(request, turns);
}
