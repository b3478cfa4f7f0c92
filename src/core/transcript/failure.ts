import { type Outcome, readOutcome } from "./outcome.ts";
import type { Original } from "./transcript.ts";

/** Whether something went wrong, or may have. Only the verdict `failed` may be told as a failure. */
export const wentWrong = ({ verdict }: Outcome): boolean =>
  verdict === "failed" || verdict === "cut off" || verdict === "printed an error";

/** A result's outcome, if something went wrong. */
export function findFailure(result: Original): Outcome | undefined {
  const outcome = readOutcome(result);
  return wentWrong(outcome) ? outcome : undefined;
}
