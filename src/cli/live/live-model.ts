import { modelProfile } from "../../base/config/models.ts";
import { findPrices } from "../../base/config/prices.ts";
import type { Config } from "../../base/config/schema.ts";
import { errorCode, notFound, refuse } from "../../base/errors.ts";
import { money } from "../../base/figures.ts";
import { asObject, asString, type JsonObject } from "../../base/json.ts";
import { redact } from "../../base/redact.ts";
import { oneLine } from "../../base/text.ts";
import { calibrate } from "../../core/policy/calibration.ts";
import { estimateTokens } from "../../core/transcript/tokens.ts";
import { priceUsage } from "../../engine/stats/cost.ts";
import { type Usage, wholeCounts } from "../../formats/codec.ts";
import { readRequest, wireCodecFor } from "../../formats/index.ts";
import { postOwn } from "../../formats/post-own.ts";
import type { Target } from "./choose-target.ts";

/** Dollars for a million tokens, where no price is known. It is a dear model's, so that the cap errs on the safe side. */
export const ASSUMED_PRICE = { input_price: 5, output_price: 25 };
const ANSWER_MS = 600_000;

/** One request to the provider, as it went. */
export interface Attempt {
  status: number;
  body: string;
  usage: Usage;
  /** The provider's words for a refusal, on one line and with no key. */
  error?: string;
}

/** The user's own model, behind a cap on spending. */
export class LiveModel {
  readonly target: Target;
  readonly cap: number;
  readonly isPriceAssumed: boolean;
  readonly #config: Config;
  spent = 0;
  /** The most tokens that the provider has counted in a long prompt for each that was estimated. */
  #calibration = 1;

  constructor({ target, config, cap }: { target: Target; config: Config; cap: number }) {
    const { model } = target;
    this.target = target;
    this.cap = cap;
    this.isPriceAssumed = !findPrices(model, config, 0) && !config.models[model]?.self_hosted;
    const assumed = { [model]: { ...config.models[model], ...ASSUMED_PRICE } };
    this.#config = this.isPriceAssumed ? { ...config, models: assumed } : config;
  }

  /** What a call costs if none of its prompt is in the cache yet. */
  costOf(promptTokens: number, outputTokens: number): number {
    const { model } = this.target;
    const { input = 0, output = 0 } = findPrices(model, this.#config, promptTokens) ?? {};
    return promptTokens * input * modelProfile(model, this.#config).cacheWrite + outputTokens * output;
  }

  /** Sends a request, unless it could take the spending past the cap. */
  async send(body: string): Promise<Attempt> {
    const { model, format, url } = this.target;
    const estimated = estimateTokens(body);
    const most = this.costOf(estimated * this.#calibration, readRequest(format, JSON.parse(body)).maxOutputTokens);
    if (this.spent + most > this.cap)
      throw refuse(
        `stopped after ${money(this.spent)}, as the next call could pass the cap of ${money(this.cap)}; raise it with --max-dollars`,
      );
    const { status, text, reply } = await postOwn(this.target, body, AbortSignal.timeout(ANSWER_MS)).catch(
      (cause: unknown) => {
        throw notFound(`cannot reach ${url.origin}: ${errorCode(cause) || asObject(cause).name}`);
      },
    );
    const { replies, readUsage } = wireCodecFor(format);
    const usage = wholeCounts(readUsage(asObject(replies.usageIn(reply))));
    if (status !== 200 || replies.isFailure(reply))
      return { status, body: text, usage, error: this.#quote(reply, text) };
    this.#calibration = Math.max(this.#calibration, calibrate({ estimated, reported: usage.promptTokens }));
    // A reply that reports nothing is counted at the most that it could have cost.
    this.spent += usage.promptTokens ? priceUsage(usage, { model }, this.#config).dollars : most;
    return { status, body: text, usage };
  }

  #quote({ error }: JsonObject, text: string): string {
    const { key, url } = this.target;
    const secrets = [key, url.host, url.hostname].filter(Boolean);
    const words = secrets.reduce(
      (rest, secret) => rest.replaceAll(secret, "…"),
      asString(asObject(error).message) || text,
    );
    // Providers repeat the ends of a wrong key around a row of stars.
    return oneLine(redact(words.slice(0, 2000)).replace(/\S*\*{4}\S*/g, "…"), 300);
  }
}
