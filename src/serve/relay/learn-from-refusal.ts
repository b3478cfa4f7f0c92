import { calibrate } from "../../core/policy/calibration.ts";
import type { Correction } from "../../core/policy/record.ts";
import type { KnownRefusal } from "../../formats/codec.ts";
import type { Prepared } from "./jobs/prepare.ts";

/** Where the provider names no limit, it is taken to be this share of what it refused. */
const REFUSED_SHARE = { tokens: 0.9, size: 0.75 };
const LEAST = { window: 8000, bytes: 64_000 };

/** What a refusal shows to be wrong in leantail's picture of the provider. */
export function learnFromRefusal(refusal: KnownRefusal, { view, load }: Prepared): Correction {
  const { tokensAfter, calibration } = view.stats;
  const under = (size: number) => Math.floor(size * REFUSED_SHARE.size);
  switch (refusal.of) {
    case "thinking":
      return { bound: true };
    case "missing thinking":
      return { needsThinking: true };
    case "marks":
      return { refusesMarks: true };
    case "length": {
      const { window, promptTokens, countsOutput, isGuess } = refusal;
      return {
        window: window ?? Math.max(LEAST.window, Math.round((promptTokens ?? tokensAfter) * REFUSED_SHARE.tokens)),
        isGuessedLimit: isGuess || !window,
        reservesOutput: countsOutput || undefined,
        calibration: promptTokens && calibrate({ estimated: tokensAfter / calibration, reported: promptTokens }),
      };
    }
    case "bytes": {
      // A view's bytes are only estimated, so it keeps clear of a limit that is named too.
      const bytes = under(Math.min(load.bytes, refusal.most ?? Infinity));
      return { sizeLimits: { bytes: Math.max(LEAST.bytes, bytes) }, isGuessedLimit: !refusal.most };
    }
    case "images":
      return { sizeLimits: { images: refusal.most ?? Math.max(1, under(load.images)) }, isGuessedLimit: !refusal.most };
    case "image":
      return {
        sizeLimits: refusal.side
          ? { imageSide: refusal.side }
          : { imageBytes: Math.min(refusal.bytes ?? Infinity, load.largestImageBytes - 1) },
        isGuessedLimit: refusal.isGuess,
      };
  }
}

export const describeRefusal = ({ of }: KnownRefusal): string =>
  ({
    thinking: "thinking that is bound to another prefix",
    "missing thinking": "a history without its thinking",
    marks: "a cache mark",
    length: "the prompt as too long",
    bytes: "the request as too large",
    images: "the number of images",
    image: "an image as too large",
  })[of];
