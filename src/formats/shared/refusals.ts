import { tryParse } from "../../base/json.ts";
import type { Refusal } from "../codec.ts";
import { PROVIDERS } from "../providers/providers.ts";

// What an error shows by itself: by its status, its code, its figures and the identifiers in it. Words only break ties,
// as the relay also weighs what it knows of the request. Gateways pass on the error of the provider behind them, so this
// is the same for every format.

/** An error can go on to repeat the whole request, whose words are not the provider's. */
const MOST_READ = 8000;
/** With any other status up to 500, an error must itself point to the view. */
const INVALID_REQUEST = [400, 422];
const NEVER_THE_VIEW = [401, 402, 404, 429];

/** A limit on rate can sound like one on size, and come with the same status. */
const RATE = /rate.?limit|throttl|tokens per (minute|day)/i;
const ACCOUNT = /api.?key|authenticat|unauthori[sz]ed|permission|billing|credit|balance|quota|precondition/i;
const POLICY = /policy|content.?filter|safety|moderation|guardrail|inspection|invalid_prompt|prohibited/i;
const SERVER = /server_error|overloaded|unavailable|timeout/i;
/** Fields keep their names in every language. Servers that check a request's shape say where it fails in `loc` or `param`. */
const PARAMETER =
  /temperature|top_?[pk]\b|_penalty|logprobs|stop_sequences|tool_?choice|\btools[.[]|schema|response_?format|budget_tokens|reasoning.effort|model_not_found|extra_forbidden|(unknown|unsupported)_(parameter|value)|"loc":|"param":"(?!messages|input|contents|prompt|max_|")/i;
const OUTPUT_LIMIT = /max_?(output_?|completion_|new_)?tokens/i;
const ONE_MESSAGE = /\b(messages|input|contents)(\.|\[)\d|tool_(use|call|result)|function.?(call|response)/i;

/** The last wording is that of Responses, for reasoning whose call was in a hidden round that this process does not know. */
const STALE_THINKING =
  /(thought|thinking).{0,40}signature|signature.{0,40}thinking|block is bound|required following item/i;
const MISSING_THINKING = /(thinking|reasoning).{0,80}passed back/i;
const THINKING = /thinking|reasoning|thought|signature/i;
const CACHE_MARKS = /cache_?control|cachePoint|prompt_cache_breakpoint|prompt caching/i;
const LENGTH_CODE = /context_length_exceeded|exceed_context_size|ContextWindowExceeded/;
const LENGTH =
  /context.?(length|window|size|limit)|(prompt|input)( is)? too long|(prompt.{0,20}|input )length|length of the messages|token (limit|count)/i;

const TOO_MANY_IMAGES = /too much media|too many images|(?:maximum number of|at most \d+) image/i;
const MOST_IMAGES = /(?:images > |max(?:imum)?(?: is| allowed:?) |number of images \(|at most )(\d+)/i;
/** Claude takes larger images in a request that has no more than this many. */
const FEW_IMAGES = 20;
const IMAGE_MB = /image exceeds (\d+) MB/i;
const IMAGE_SIDE = /image dimensions exceed max allowed size: (\d+) pixels/i;
const IMAGE_TOO_LARGE = /image.{0,16}too.(large|big)/i;
const TOO_MANY_BYTES = /request.{0,20}too.large|total image size/i;
const MOST_BYTES = /exceeds the limit: (\d+) bytes/i;

/** A server that checks a request's shape repeats the part that it refuses, in which the user may have written anything. */
function withoutEcho(error: string): string {
  const parsed = tryParse(error);
  return parsed
    ? JSON.stringify(parsed, (key, value) => (/^(input|body|messages)$/.test(key) ? undefined : value))
    : error;
}

/** The numbers that may count tokens, however their digits are grouped. A code or a part of an id is none. */
function listFigures(text: string): number[] {
  const plain = text.replace(/"code":"?\d+/g, "").replace(/(?<=\d)[.'\s](?=\d{3}\b)/g, "");
  return [...plain.matchAll(/(?<![\w-])\d{4,8}(?![\w-])/g)].map(Number);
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

function readMediaLimit(text: string): Refusal | undefined {
  const [images, side, mb, bytes] = [MOST_IMAGES, IMAGE_SIDE, IMAGE_MB, MOST_BYTES].map(
    (pattern) => Number(pattern.exec(text)?.[1]) || undefined,
  );
  if (text.includes("many-image requests")) return { of: "images", most: FEW_IMAGES };
  if (TOO_MANY_IMAGES.test(text)) return { of: "images", most: images, isGuess: !images };
  if (side) return { of: "image", side };
  if (mb) return { of: "image", bytes: mb * 2 ** 20 };
  if (IMAGE_TOO_LARGE.test(text)) return { of: "image", isGuess: true };
  return bytes ? { of: "bytes", most: bytes } : undefined;
}

/** Undefined where no view is to blame. `status` is unset for an error inside a stream. */
export function readRefusal(error: string, status = 400): Refusal | undefined {
  if (status > 500 || NEVER_THE_VIEW.includes(status)) return undefined;
  // Go servers escape angle brackets and quotes, and some servers group digits.
  const text = withoutEcho(error)
    .slice(0, MOST_READ)
    .replace(/\\+u00(3c|3e|27)/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/(?<=\d),(?=\d{3}\b)/g, "");
  if (STALE_THINKING.test(text)) return { of: "thinking", isGuess: true };
  if (MISSING_THINKING.test(text)) return { of: "missing thinking", isGuess: true };
  if (RATE.test(text)) return undefined;
  const named = readOverflow(text) ?? readMediaLimit(text);
  if (named) return named;
  if (CACHE_MARKS.test(text)) return { of: "marks", isGuess: true };

  const [figures, countsOutput] = [listFigures(text), OUTPUT_LIMIT.test(text)];
  if (LENGTH_CODE.test(text)) return { of: "length", figures };
  const isClientsOwn = [ACCOUNT, POLICY, PARAMETER].some((pattern) => pattern.test(text));
  if (LENGTH.test(text) && !isClientsOwn) return { of: "length", figures, countsOutput, isGuess: true };
  // A 413 often comes from a server in front of the provider, in words of its own.
  if (status === 413) return { of: "bytes" };
  if (isClientsOwn) return undefined;
  if (TOO_MANY_BYTES.test(text)) return { of: "bytes", isGuess: true };
  if (!INVALID_REQUEST.includes(status) || SERVER.test(text)) return undefined;
  const points = { thinking: THINKING.test(text), output: countsOutput, message: ONE_MESSAGE.test(text) };
  return { of: "unknown", figures, pointsTo: (["output", "thinking", "message"] as const).find((to) => points[to]) };
}
