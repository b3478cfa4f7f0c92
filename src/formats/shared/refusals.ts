import { tryParse } from "../../base/json.ts";
import type { Refusal } from "../codec.ts";
import { PROVIDERS } from "../providers/providers.ts";

// Gateways pass on the words of the provider behind them, so every format must know every provider's wording.

/** An error can go on to repeat the whole request, whose words are not the provider's. */
const MOST_READ = 8000;
/** The second wording is that of Responses, for reasoning whose call was in a hidden round that this process does not know. */
const STALE_THINKING = /block is bound to a different conversation|without its required following item/;

const CACHE_MARKS = /cache_?control|cachePoint|prompt_cache_breakpoint|prompt caching/i;

const TOO_MANY_IMAGES = /too much media|too many images|(?:maximum number of|at most \d+) image/i;
const MOST_IMAGES = /(?:images > |max(?:imum)?(?: is| allowed:?) |number of images \(|at most )(\d+)/i;
/** Claude takes larger images in a request that has no more than this many. */
const FEW_IMAGES = 20;
const IMAGE_TOO_HEAVY = /image exceeds (\d+) MB|image (?:size |file )?is too (?:large|big)|image_too_large/i;
const IMAGE_TOO_WIDE = /image dimensions exceed max allowed size: (\d+) pixels/i;
const TOO_MANY_BYTES =
  /request_too_large|total image size|request (?:body|entity|payload)(?: size)? (?:is )?(?:too large|exceeds)/i;
const MOST_BYTES = /exceeds the limit: (\d+) bytes/i;

/** A server that checks a request's shape repeats the part that it refuses, in which the user may have written anything. */
function withoutEcho(error: string): string {
  const parsed = tryParse(error);
  return parsed
    ? JSON.stringify(parsed, (key, value) => (/^(input|body|messages)$/.test(key) ? undefined : value))
    : error;
}

function readOverflow(text: string): Refusal | undefined {
  const matching = (key: "overflows" | "overflowsWithOutput") =>
    PROVIDERS.flatMap((provider) => provider[key] ?? []).flatMap((pattern) => [pattern.exec(text)].filter(Boolean));
  const withOutput = matching("overflowsWithOutput");
  const matches = [...withOutput, ...matching("overflows")];
  const figure = (name: string) => matches.map((match) => Number(match?.groups?.[name])).find(Boolean);
  if (!matches.length) return undefined;
  return { of: "length", window: figure("limit"), promptTokens: figure("size"), countsOutput: withOutput.length > 0 };
}

export function readRefusal(error: string, status?: number): Refusal | undefined {
  // Go servers escape angle brackets and quotes, and some servers group digits.
  const text = withoutEcho(error)
    .slice(0, MOST_READ)
    .replace(/\\+u00(3c|3e|27)/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/(?<=\d),(?=\d{3}\b)/g, "");
  const figure = (pattern: RegExp) => Number(pattern.exec(text)?.[1]) || undefined;
  if (STALE_THINKING.test(text)) return { of: "thinking" };
  if (PROVIDERS.some(({ missesThinking }) => missesThinking?.test(text))) return { of: "missing thinking" };
  if (PROVIDERS.some(({ throttles }) => throttles?.test(text))) return undefined;
  const overflow = readOverflow(text);
  if (overflow) return overflow;
  if (CACHE_MARKS.test(text)) return { of: "marks" };
  if (text.includes("many-image requests")) return { of: "images", most: FEW_IMAGES };
  if (TOO_MANY_IMAGES.test(text)) return { of: "images", most: figure(MOST_IMAGES) };
  if (IMAGE_TOO_WIDE.test(text)) return { of: "image", side: figure(IMAGE_TOO_WIDE) };
  if (IMAGE_TOO_HEAVY.test(text)) return { of: "image", bytes: (figure(IMAGE_TOO_HEAVY) ?? 0) * 2 ** 20 || undefined };
  // A 413 often comes from a server in front of the provider, in words of its own.
  return status === 413 || TOO_MANY_BYTES.test(text) ? { of: "bytes", most: figure(MOST_BYTES) } : undefined;
}
