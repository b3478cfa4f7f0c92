import { refuseIf } from "./strict/refusal.ts";

// How particular servers differ from the format that they speak. A dialect is spread into `startProvider`'s options:
// `check` refuses more, `overflow` words a prompt that is too long, and `rewrite` changes each reply or event.

const says = (words, more = {}) => ({
  overflow: (size, limit, output) => ({ message: words(size, limit, output) }),
  ...more,
});

/** `namesLimit` says whether the words have the window in them. */
export const OVERFLOWS = {
  Anthropic: says((size, limit) => `prompt is too long: ${size} tokens > ${limit} maximum`, { namesLimit: true }),
  "Anthropic, older": says(
    (size, limit, output) => `input length and \`max_tokens\` exceed context limit: ${size} + ${output} > ${limit}`,
    { namesLimit: true, countsOutput: true },
  ),
  "DeepSeek and OpenRouter": says(
    (size, limit, output) =>
      `This model's maximum context length is ${limit} tokens. However, you requested ${size + output} tokens (${size} in the messages, ${output} in the completion).`,
    { namesLimit: true, countsOutput: true },
  ),
  vLLM: says(
    (_, limit, output) =>
      `This model's maximum context length is ${limit} tokens. However, you requested ${output} output tokens and your prompt contains at least ${limit - output + 1} input tokens.`,
    { namesLimit: true, countsOutput: true },
  ),
  "llama.cpp": {
    overflow: (size, n_ctx) => ({
      message: "the request exceeds the available context size",
      n_prompt_tokens: size,
      n_ctx,
    }),
    namesLimit: true,
  },
  Cerebras: {
    overflow: (size, limit) => ({
      message: `Current length is ${size} while limit is ${limit}`,
      code: "context_length_exceeded",
    }),
    namesLimit: true,
  },
  Gemini: says(
    (size, limit) => `The input token count (${size}) exceeds the maximum number of tokens allowed (${limit}).`,
    { namesLimit: true },
  ),
  "Gemini, with no size": says(
    (_, limit) => `The input token count exceeds the maximum number of tokens allowed ${limit}.`,
    { namesLimit: true },
  ),
  Vertex: says(
    (size, limit) =>
      `Unable to submit request because the input token count is ${size} but model only supports up to ${limit}.`,
    { namesLimit: true },
  ),
  Bedrock: says(() => "Input is too long for requested model."),
  "Bedrock Mantle": {
    overflow: (size, limit) => ({
      code: "validation_error",
      message: `prompt tokens (${size}) exceed model maximum (${limit})`,
    }),
  },
  "a server that speaks German": says((_, limit) => `Die Eingabe überschreitet ${limit.toLocaleString("de")} Token.`),
  "a server that speaks Japanese, and gives no figure": says(() => "入力が長すぎます。"),
  xAI: says(
    (size, limit) => `This model's maximum prompt length is ${limit} but the request contains ${size} tokens.`,
    { namesLimit: true },
  ),
  Mistral: says(
    (size, limit) => `Prompt contains ${size} tokens, too large for model with ${limit} maximum context length`,
    { namesLimit: true },
  ),
  Kimi: says((size, limit) => `Your request exceeded model token limit: ${limit} (requested: ${size})`, {
    namesLimit: true,
  }),
  MiniMax: says(() => "invalid params, context window exceeds limit"),
  "Z.ai": says(() => "Prompt too long"),
  "Z.ai, with its code": { overflow: () => ({ code: "1261", message: "Prompt exceeds max length" }) },
  Qwen: says((_, limit) => `Range of input length should be [1, ${limit}]`, { namesLimit: true }),
  Ollama: says((size, limit) => `prompt too long; exceeded max context length by ${size - limit} tokens`),
  Groq: says(() => "Please reduce the length of the messages or completion.", { overflowStatus: 413 }),
  Copilot: says((size, limit) => `prompt token count of ${size} exceeds the limit of ${limit}`, { namesLimit: true }),
  Together: says(
    (size, limit) => `The input (${size} tokens) is longer than the model's context length (${limit} tokens).`,
    { namesLimit: true, overflowStatus: 403 },
  ),
  Poolside: says(
    (size, limit) =>
      `Input length ${size} exceeds the maximum allowed input length of ${limit.toLocaleString("en")} tokens.`,
    { namesLimit: true },
  ),
  LiteLLM: says((_, limit) => `Requested token count exceeds the model's maximum context length of ${limit} tokens`, {
    namesLimit: true,
  }),
  "LiteLLM, with no figure": says(() => "litellm.ContextWindowExceededError: Context Window exceeded for given call"),
  "LM Studio": says(() => "The number of tokens to keep from the initial prompt is greater than the context length", {
    overflowStatus: 500,
  }),
  TGI: says(
    (size, limit, output) =>
      `Input validation error: \`inputs\` tokens + \`max_new_tokens\` must be <= ${limit}. Given: ${size} \`inputs\` tokens and ${output} \`max_new_tokens\``,
    { namesLimit: true, countsOutput: true, overflowStatus: 422 },
  ),
};

const deltasIn = (reply) => (reply.choices ?? []).map((choice) => choice.delta ?? choice.message);

export const DEEPSEEK = {
  // It takes Claude's names, and checks no signature.
  strictAs: "deepseek-v4-pro",
  check({ messages }) {
    const holds = ({ content }, type) => [content].flat().some((block) => block?.type === type);
    const lacks = (message) =>
      message.tool_calls ? !message.reasoning_content : holds(message, "tool_use") && !holds(message, "thinking");
    refuseIf(messages.some(lacks), "The `reasoning_content` in the thinking mode must be passed back to the API.");
  },
};

export const GROQ = {
  check: ({ messages }) =>
    refuseIf(
      messages.some((message) => "channel" in message),
      "property 'channel' is unsupported",
    ),
  rewrite(reply) {
    for (const delta of deltasIn(reply)) delta.channel = "analysis";
  },
};

export const MISTRAL = {
  check({ messages }) {
    const follows = messages.some(({ role }, index) => role === "user" && messages[index - 1]?.role === "tool");
    refuseIf(follows, "Unexpected role 'user' after role 'tool'");
  },
  // Its thinking is a chunk of the content. In a stream, the text then comes as a plain string.
  rewrite(reply) {
    const [delta] = deltasIn(reply);
    if (!delta?.reasoning_content) return undefined;
    const { content: text, reasoning_content, ...rest } = delta;
    const thinking = { type: "thinking", thinking: [{ type: "text", text: reasoning_content }] };
    const [choice] = reply.choices;
    if (choice.message)
      return [
        { ...reply, choices: [{ ...choice, message: { ...rest, content: [thinking, { type: "text", text }] } }] },
      ];
    return [{ ...rest, content: [thinking] }, { content: text }].map((part) => ({
      ...reply,
      choices: [{ ...choice, delta: part }],
    }));
  },
};

export const KIMI = {
  rewrite({ usage }) {
    if (usage) Object.assign(usage, usage.prompt_tokens_details, { prompt_tokens_details: undefined });
  },
};

/** It drops the start of a prompt that is too long, and says nothing. */
export const truncatingAt = (limit) => ({
  rewrite({ usage }) {
    if (usage) usage.prompt_tokens = Math.min(usage.prompt_tokens, limit);
  },
});
