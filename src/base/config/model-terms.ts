// How each family of models behaves, whoever serves it. None of it has been tried against a live service, so a figure
// that is in doubt is the one that does least harm if it is wrong.

const MINUTE = 60_000;

/** Whose rules a model's cache marks follow. */
export type MarkStyle = "anthropic" | "openai";

/** Cache prices are multiples of the price of one uncached input token. */
export interface ModelTerms {
  contextLength?: number;
  cacheRead?: number;
  cacheWrite?: number;
  cacheTtlMs?: number;
  /** What it costs to be served fast, as a multiple of the usual price, where no list says. */
  fastFactor?: number;
  /** It refuses a thinking block whose prefix has changed. */
  bindsThinking?: boolean;
  /** It caches nothing unless the request has a cache mark. */
  needsCacheMarks?: boolean;
  /** Set where it takes cache marks. */
  marks?: MarkStyle;
  /** The longer lifetime that a mark may ask for, and the price of a write for it. */
  longCache?: { ttlMs: number; write: number };
  /** It refuses a request whose prompt and output limit together pass the window. */
  reservesOutput?: boolean;
  /** It refuses a user message straight after a tool's result. */
  needsReplyAfterResults?: boolean;
  /** It is known to have no way to renew its cache without writing a reply. */
  refusesPings?: boolean;
}

const CLAUDE_NAME = /(fable|mythos|opus|sonnet|haiku)-(\d{1,2})(?:[.-](\d)(?!\d))?(?!\d)/;

/** 4.6 for `claude-sonnet-4-6`, and 0 for a Claude whose name has another form. Undefined for any other model. */
export function readClaudeVersion(model: string): number | undefined {
  const [, family, major, minor = 0] = CLAUDE_NAME.exec(model) ?? [];
  if (family) return Number(`${major}.${minor}`);
  return model.includes("claude") ? 0 : undefined;
}

function claudeTerms(model: string): ModelTerms | undefined {
  const [line, version] = [CLAUDE_NAME.exec(model)?.[1], readClaudeVersion(model)];
  if (version === undefined) return undefined;
  const frontier = line === "fable" || line === "mythos";
  const bindsThinking = version >= (frontier ? 5.1 : 5.5);
  return {
    contextLength: version >= 4.6 ? 1_000_000 : 200_000,
    cacheRead: bindsThinking && line !== "haiku" ? (frontier ? 0.025 : 0.05) : 0.1,
    cacheWrite: 1.25,
    bindsThinking,
    fastFactor: version < 4.8 ? 6 : undefined,
    needsCacheMarks: true,
    marks: "anthropic",
    // Bedrock has the hour only from this version on.
    longCache: version >= 4.5 ? { ttlMs: 60 * MINUTE, write: 2 } : undefined,
  };
}

function gptTerms(model: string): ModelTerms | undefined {
  const version = Number(/gpt-(\d(?:\.\d)?)(?!\d)/.exec(model)?.[1]);
  if (!version) return undefined;
  // Before 4.1 a cache stays in memory alone. Later ones keep it "for 24 hours", which is about half an hour in practice.
  const cacheTtlMs = (version < 4.1 ? 10 : 30) * MINUTE;
  if (version < 5) return { cacheTtlMs, refusesPings: true };
  const small = version < 5.4 || (version === 5.4 && /mini|nano/.test(model));
  return {
    contextLength: small ? 400_000 : 1_050_000,
    cacheRead: version >= 6.1 ? 0.05 : 0.1,
    cacheWrite: version >= 5.6 ? 1.25 : 1,
    cacheTtlMs,
    fastFactor: version === 5.5 ? 2.5 : undefined,
    refusesPings: version < 5.6,
    ...(version >= 5.6 && { marks: "openai", longCache: { ttlMs: 720 * MINUTE, write: 2.5 } }),
  };
}

function geminiTerms(model: string): ModelTerms | undefined {
  const version = Number(/gemini-(2\.5|[3-9])/.exec(model)?.[1]);
  if (!version) return undefined;
  // Google promises no lifetime. For Gemini 4 it speaks of 15 to 20 minutes.
  const newer = version >= 4 && { cacheRead: 0.05, cacheTtlMs: 15 * MINUTE };
  return { contextLength: 1_048_576, cacheRead: 0.1, cacheWrite: 1, fastFactor: 1.8, ...newer };
}

function deepSeekTerms(model: string): ModelTerms | undefined {
  if (!model.includes("deepseek")) return undefined;
  // It keeps an unused cache for hours to days.
  return { cacheTtlMs: 180 * MINUTE, reservesOutput: true, contextLength: /-v[4-9]/.test(model) ? 1e6 : undefined };
}

const mistralTerms = (model: string): ModelTerms | undefined =>
  /(mis|mix|minis|codes|devs|magis|pix|vox)tral/.test(model) ? { needsReplyAfterResults: true } : undefined;

const FAMILIES = [claudeTerms, gptTerms, geminiTerms, deepSeekTerms, mistralTerms];

/** Whether a name is of a family whose weights nobody can download. A fine-tune that is named after one has a size. */
export const isClosedModel = (model: string): boolean =>
  /claude|opus|sonnet|haiku|fable|mythos|gemini|grok|gpt-\d|(^|\/)o\d/i.test(model) && !/\db\b|gguf/i.test(model);

export const findTerms = (model: string): ModelTerms =>
  FAMILIES.map((termsOf) => termsOf(model.toLowerCase())).find(Boolean) ?? {};
