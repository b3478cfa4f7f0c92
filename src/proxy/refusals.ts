import { calibrate, type Lesson } from "../policy/record.ts";
import type { ViewStats } from "../policy/stats.ts";

const BOUND_THINKING = "block is bound to a different conversation";
const OVERFLOW =
  /prompt is too long|context_length_exceeded|exceeds the (?:context window|available context size)|maximum context length is|input token count \(\d+\) exceeds/i;
const LIMIT = /(?:tokens > |maximum context length is |tokens allowed \(|"n_ctx": ?)(\d+)/i;
const SIZE = /(?:too long: |input token count \(|resulted in |"n_prompt_tokens": ?)(\d+)/i;
/** Where the provider names no limit, the window is taken to be this share of the prompt that it refused. */
const REFUSED_SHARE = 0.9;
const LEAST_WINDOW = 8000;

/** What an error's text teaches, where it is one that another view could mend. */
export function lessonOf(error: string, stats: ViewStats | undefined): Lesson | undefined {
  if (error.includes(BOUND_THINKING)) return { bound: true };
  if (!stats || !OVERFLOW.test(error)) return undefined;
  // Go servers escape the angle bracket.
  const text = error.replaceAll("\\u003e", ">");
  const [limit, size] = [LIMIT, SIZE].map((pattern) => Number(pattern.exec(text)?.[1]));
  return {
    window: limit || Math.max(LEAST_WINDOW, Math.round((size || stats.tokensAfter) * REFUSED_SHARE)),
    calibration: size ? calibrate({ estimated: stats.tokensAfter / stats.calibration, reported: size }) : undefined,
  };
}
