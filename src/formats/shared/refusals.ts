import type { Refusal } from "../codec.ts";

// Gateways pass on the words of the provider behind them, so every format must know every provider's wording.

const BOUND_THINKING = "block is bound to a different conversation";
const OVERFLOW =
  /prompt is too long|context_length_exceeded|exceeds the (?:context window|available context size)|maximum context length is|input token count \(\d+\) exceeds/i;
const LIMIT = /(?:tokens > |maximum context length is |tokens allowed \(|"n_ctx": ?)(\d+)/i;
const SIZE = /(?:too long: |input token count \(|resulted in |"n_prompt_tokens": ?)(\d+)/i;

const TOO_MANY_IMAGES = /too much media|too many images|(?:maximum number of|at most \d+) image/i;
const MOST_IMAGES = /(?:images > |max(?:imum)?(?: is| allowed:?) |number of images \(|at most )(\d+)/i;
/** Claude takes larger images in a request that has no more than this many. */
const FEW_IMAGES = 20;
const IMAGE_TOO_HEAVY = /image exceeds (\d+) MB|image (?:size |file )?is too (?:large|big)|image_too_large/i;
const IMAGE_TOO_WIDE = /image dimensions exceed max allowed size: (\d+) pixels/i;
const TOO_MANY_BYTES =
  /request_too_large|total image size|request (?:body|entity|payload)(?: size)? (?:is )?(?:too large|exceeds)/i;

export function readRefusal(error: string): Refusal | undefined {
  // Go servers escape the angle bracket.
  const text = error.replaceAll("\\u003e", ">");
  const figure = (pattern: RegExp) => Number(pattern.exec(text)?.[1]) || undefined;
  if (text.includes(BOUND_THINKING)) return { of: "thinking" };
  if (OVERFLOW.test(text)) return { of: "length", window: figure(LIMIT), promptTokens: figure(SIZE) };
  if (text.includes("many-image requests")) return { of: "images", most: FEW_IMAGES };
  if (TOO_MANY_IMAGES.test(text)) return { of: "images", most: figure(MOST_IMAGES) };
  if (IMAGE_TOO_WIDE.test(text)) return { of: "image", side: figure(IMAGE_TOO_WIDE) };
  if (IMAGE_TOO_HEAVY.test(text)) return { of: "image", bytes: (figure(IMAGE_TOO_HEAVY) ?? 0) * 2 ** 20 || undefined };
  return TOO_MANY_BYTES.test(text) ? { of: "bytes" } : undefined;
}
