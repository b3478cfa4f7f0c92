// All that is particular to one provider or server. None of it has been tried against a live service, so a figure that is
// in doubt is the one that does least harm if it is wrong.

export interface Provider {
  name: string;
  host?: RegExp;
  /** The shape of its keys. It leaves out any that another provider's have too, such as a bare `sk-`. */
  key?: RegExp;
  /** What the claims of its JWTs say, and nobody else's. */
  claims?: RegExp;
  /** How the tokens of its logins start, as against its API keys. */
  login?: RegExp;
  /** A header that carries its key in a format that leantail speaks. */
  keyHeader?: string;
  /** Its hosts also serve its customers' own gateways, which may take any key. */
  takesOtherKeys?: boolean;
  /** It runs on the user's own machines, at any address. */
  isSelfHosted?: boolean;
  /** The signs of an API of its own, which leantail does not speak. */
  ownApi?: { path?: RegExp; header?: string; authorization?: RegExp };
  /**
   * Where the figures are in its refusal of a long prompt. `limit` is the window and `size` the prompt alone. A figure that includes the
   * output limit is not named, since it must not calibrate anything.
   */
  overflows?: RegExp[];
  /** The same, from a server that counts the whole output limit against the window. */
  overflowsWithOutput?: RegExp[];
  /** The field of its `/models` that has the window. */
  windowField?: string;
  /** Fields that it sends in a reply, and refuses in a request. */
  neverEchoed?: string[];
}

export const AWS_API_KEY = /^(ABSK|bedrock-api-key-)/;

export const PROVIDERS: Provider[] = [
  {
    name: "Anthropic",
    host: /(^|\.)anthropic\.com$/,
    key: /^sk-ant-/,
    login: /^sk-ant-oat/,
    overflows: [/prompt is too long: (?<size>\d+) tokens > (?<limit>\d+)/i],
    overflowsWithOutput: [/max_tokens`? exceed context limit: (?<size>\d+) \+ \d+ > (?<limit>\d+)/i],
    windowField: "max_input_tokens",
  },
  {
    name: "OpenAI",
    host: /(^|\.)(openai|chatgpt)\.com$/,
    // Its older keys have "OpenAI" in the middle, in base64.
    key: /^(sk-(proj|svcacct|admin)-|sk-[\w-]+T3BlbkFJ|at-)/,
    claims: /"https:\/\/(auth|api)\.openai\.com[/"]/,
    overflows: [/messages resulted in (?<size>\d+) tokens/i],
  },
  {
    name: "Google",
    host: /\.googleapis\.com$/,
    key: /^(AIza|AQ\.|ya29\.)/,
    claims: /"iss": ?"[^"]+\.gserviceaccount\.com"/,
    login: /^ya29\./,
    keyHeader: "x-goog-api-key",
    // Gemini CLI calls this with a Google login.
    ownApi: { path: /\/v1internal\b/ },
    overflows: [
      /input token count(?: \((?<size>\d+)\))? exceeds the maximum number of tokens allowed \(?(?<limit>\d+)/i,
      /input token count is (?<size>\d+) but model only supports up to (?<limit>\d+)/i,
    ],
    windowField: "inputTokenLimit",
  },
  {
    name: "Amazon Bedrock",
    host: /\.(amazonaws\.com|api\.aws)$/,
    takesOtherKeys: true,
    key: AWS_API_KEY,
    ownApi: {
      path: /\/(inference-profiles|foundation-models)\b/,
      authorization: /^AWS4-/,
    },
  },
  { name: "Azure", host: /\.azure\.(com|us)$/, keyHeader: "api-key", takesOtherKeys: true },
  {
    name: "DeepSeek",
    host: /\.deepseek\.com$/,
    // These are OpenRouter's and vLLM's words too.
    overflowsWithOutput: [/maximum context length is (?<limit>\d+)(?:.{0,80}?\((?<size>\d+) in the messages)?/i],
  },
  { name: "OpenRouter", host: /(^|\.)openrouter\.ai$/, key: /^sk-or-/, windowField: "context_length" },
  { name: "Vercel", host: /\.vercel\.sh$/, takesOtherKeys: true, key: /^vck_/, windowField: "context_window" },
  { name: "vLLM", windowField: "max_model_len" },
  {
    name: "llama.cpp",
    overflows: [/"n_ctx": ?(?<limit>\d+)/, /"n_prompt_tokens": ?(?<size>\d+)/],
  },
  {
    name: "Cerebras",
    host: /\.cerebras\.ai$/,
    key: /^csk-/,
    overflows: [/current length is (?<size>\d+) while limit is (?<limit>\d+)/i],
  },
  {
    name: "xAI",
    host: /\.x\.ai$/,
    key: /^xai-/,
    overflows: [/maximum prompt length is (?<limit>\d+)(?: but the request contains (?<size>\d+))?/i],
  },
  {
    name: "Mistral",
    host: /\.mistral\.ai$/,
    overflows: [/too large for model with (?<limit>\d+) maximum context length/i],
    windowField: "max_context_length",
  },
  {
    name: "Kimi",
    host: /\.(moonshot\.(ai|cn)|kimi\.com)$/,
    overflows: [/exceeded model token limit: (?<limit>\d+)/i],
  },
  { name: "MiniMax", host: /\.(minimax\.io|minimaxi\.com)$/ },
  {
    name: "Z.ai",
    host: /\.(z\.ai|bigmodel\.cn)$/,
  },
  {
    name: "Qwen",
    host: /^dashscope.*\.aliyuncs\.com$|\.(qwencloudapi|qianwenaiapi)\.com$/,
    overflows: [/range of input length should be \[1, ?(?<limit>\d+)\]/i],
  },
  {
    name: "Ollama",
    isSelfHosted: true,
    ownApi: { path: /^\/api\/(chat|generate|embed|embeddings|tags|show)(\?|$)/ },
  },
  {
    name: "Groq",
    host: /\.groq\.com$/,
    key: /^gsk_/,
    neverEchoed: ["channel"],
  },
  {
    name: "GitHub Copilot",
    host: /\.(githubcopilot\.com|github\.ai)$/,
    key: /^(gh[opu]_|github_pat_|tid=)/,
    login: /^(gh[opu]_|github_pat_|tid=)/,
    overflows: [/prompt token count of (?<size>\d+) exceeds the limit of (?<limit>\d+)/i],
  },
  {
    name: "Together",
    host: /\.together\.(ai|xyz)$/,
    key: /^tgp_/,
    overflows: [/(?:\((?<size>\d+) tokens\) )?is longer than the model'?s context length \((?<limit>\d+)/i],
  },
  { name: "Poolside", overflows: [/exceeds (?:the )?maximum allowed input length of (?<limit>\d+)/i] },
  {
    name: "LiteLLM",
    overflows: [/exceeds (?:the )?model'?s maximum context length of (?<limit>\d+)/i],
  },
  {
    name: "Hugging Face",
    host: /\.huggingface\.(co|cloud)$/,
    key: /^hf_/,
    overflowsWithOutput: [/tokens \+ `max_new_tokens` must be <= (?<limit>\d+)(?:\. Given: (?<size>\d+))?/i],
  },
  { name: "Fireworks", host: /\.fireworks\.ai$/, key: /^fw_/ },
  { name: "NVIDIA", host: /\.nvidia\.com$/, key: /^nvapi-/ },
];
