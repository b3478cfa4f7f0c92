import type { Refusal } from "../codec.ts";

// Gateways pass on the words of the provider behind them, so every format must know every provider's wording.

const BOUND_THINKING = "block is bound to a different conversation";
const OVERFLOW =
  /prompt is too long|context_length_exceeded|exceeds the (?:context window|available context size)|maximum context length is|input token count \(\d+\) exceeds/i;
const LIMIT = /(?:tokens > |maximum context length is |tokens allowed \(|"n_ctx": ?)(\d+)/i;
const SIZE = /(?:too long: |input token count \(|resulted in |"n_prompt_tokens": ?)(\d+)/i;

export function readRefusal(error: string): Refusal | undefined {
  if (error.includes(BOUND_THINKING)) return { of: "thinking" };
  if (!OVERFLOW.test(error)) return undefined;
  // Go servers escape the angle bracket.
  const text = error.replaceAll("\\u003e", ">");
  const [window, promptTokens] = [LIMIT, SIZE].map((pattern) => Number(pattern.exec(text)?.[1]) || undefined);
  return { of: "length", window, promptTokens };
}
