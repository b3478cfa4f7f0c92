import { readActivity, readScript } from "../transcript/activity.ts";
import { findFailure } from "../transcript/failure.ts";
import type { ToolCall } from "../transcript/transcript.ts";
import { tellingWords } from "./fresh-words.ts";

/** How many calls an agent may spend on looking around before it tries again. */
const MOST_CALLS_BETWEEN = 6;
/** The share of their words that two commands have in common, if one is a second try at the other. */
const LEAST_SHARED = 0.5;

/** The commands that got through where one much like them had just failed, with no edit between to account for that. */
export function findWorkarounds(calls: ToolCall[]): Set<ToolCall> {
  const found = new Set<ToolCall>();
  let failed: { at: number; call: ToolCall }[] = [];
  for (const [at, call] of calls.entries()) {
    const { command, changed } = readActivity(call);
    failed = changed.length && !command ? [] : failed.filter((one) => at - one.at <= MOST_CALLS_BETWEEN);
    if (!command || !call.results.length) continue;
    if (call.results.some((result) => findFailure(result)?.verdict === "failed")) failed.push({ at, call });
    else if (failed.length && !call.results.some((result) => findFailure(result))) {
      const retried = failed.filter((one) => one.call.message.turn < call.message.turn && isLike(call, one.call));
      if (retried.length && retried.every((one) => readScript(one.call) !== readScript(call))) found.add(call);
      failed = failed.filter((one) => !retried.includes(one));
    }
  }
  return found;
}

function isLike(call: ToolCall, failed: ToolCall): boolean {
  const [own, wanted] = [new Set(tellingWords(readScript(call))), tellingWords(readScript(failed))];
  return (
    wanted.length > 0 &&
    wanted.filter((word) => own.has(word)).length >= Math.max(wanted.length, own.size) * LEAST_SHARED
  );
}
