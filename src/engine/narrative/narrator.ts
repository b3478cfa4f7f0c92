import { once } from "node:events";
import { modelProfile } from "../../base/config/models.ts";
import type { Config } from "../../base/config/schema.ts";
import { errorMessage } from "../../base/errors.ts";
import { redact } from "../../base/redact.ts";
import { oneLine } from "../../base/text.ts";
import { createTurns } from "../../base/turns.ts";
import type { Transcript } from "../../core/transcript/transcript.ts";
import { narrativePrompt } from "./prompt.ts";
import { type Summarize, summaryModel } from "./summary-model.ts";

const MOST_PROMPT_TOKENS = 60_000;
/** After this many failures in a row the model is left alone for a while, so that no more requests wait for it. */
const MOST_FAILURES = 3;
const PAUSE_MS = 300_000;

interface Subject {
  transcript: Transcript;
  config: Config;
}

export type Narrator = ReturnType<typeof createNarrator>;

export function createNarrator({ log, summarize }: { log: (message: string) => void; summarize?: Summarize }) {
  const modelFor = (config: Config) => summarize ?? summaryModel(config.auxiliary.compression);
  const inTurn = createTurns();
  let failures = 0;
  let pausedUntil = 0;

  return {
    /** A model's account of the messages before the tail. Undefined where there is no model, or it failed. */
    async narrate(options: Subject & { tailStart: number; focus?: string; signal?: AbortSignal; onFailure?(): void }) {
      const { config, signal, onFailure, ...subject } = options;
      const goWithout = (why: string) => {
        onFailure?.();
        return void log(`the summary goes without its narrative: ${why}`);
      };
      const ask = modelFor(config);
      if (!ask) return undefined;
      if (Date.now() < pausedUntil) return goWithout(`the summary model failed ${failures} times in a row`);
      const { model = "", context_length, timeout } = config.auxiliary.compression;
      const window = context_length ?? modelProfile(model, config).contextLength;
      const prompt = narrativePrompt({ ...subject, budget: Math.min(MOST_PROMPT_TOKENS, window / 3) });
      try {
        signal?.throwIfAborted();
        const narrative = await within(timeout, signal, (limit) => ask({ prompt, signal: limit }));
        if (typeof narrative !== "string" || !narrative.trim()) throw new Error("it gave no text");
        failures = 0;
        return narrative;
      } catch (error) {
        signal?.throwIfAborted();
        if (++failures >= MOST_FAILURES) pausedUntil = Date.now() + PAUSE_MS;
        return goWithout(`the summary model failed: ${oneLine(redact(errorMessage(error)), 200)}`);
      }
    },

    /** Where there is a model, a conversation's requests take turns, so that two never pay for the same narrative. */
    oneAtATime: <T>({ transcript, config }: Subject, work: () => Promise<T>) =>
      modelFor(config) ? inTurn(transcript.messages[transcript.turnStarts[1] ?? 0]?.node ?? "", work) : work(),
  };
}

/** Gives up after `seconds`, even on work that ignores its signal. */
async function within<T>(
  seconds: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const clock = new AbortController();
  const timer = setTimeout(() => clock.abort(new Error(`it took longer than ${seconds} s`)), seconds * 1000);
  const signal = AbortSignal.any(outer ? [outer, clock.signal] : [clock.signal]);
  try {
    return await Promise.race([work(signal), once(signal, "abort").then(() => Promise.reject(signal.reason))]);
  } finally {
    clearTimeout(timer);
  }
}
