import { activityOf } from "../transcript/activity.ts";
import { failureOf } from "../transcript/failure.ts";
import { describeMedia } from "../transcript/media.ts";
import { classOf } from "../transcript/payload-class.ts";
import { quote } from "../transcript/quote.ts";
import type { Original } from "../transcript/transcript.ts";
import { oneLine, plural, withoutColour } from "../util/text.ts";

const LINE_LENGTH = 120;
// What shells and agents wrap around the output proper.
const WRAPPING =
  /^(?:Chunk ID:|Wall time|Process (?:exited|running)|Original token count:|Total output lines:|Exit code|Output:$|Script completed|<\/?[\w-]+>$)/;
const VERDICT = /\b\d{1,6} (?:passed|failed|passing|failing|pass|fail|errors?)\b|^(?:ok|PASS|FAIL|OK|BUILD \w+)\b/;

/** One line that says what a payload held, in the way that suits its class. */
export function previewOf(original: Original): string {
  const { part, call } = original;
  if (part.kind === "media") return oneLine(quote(describeMedia(part)), LINE_LENGTH);
  const all = quote(withoutColour(part.text)).split("\n");
  const lines = all.map((line) => line.trim()).filter((line) => line && !WRAPPING.test(line));
  const errors = failureOf(original)?.lines ?? [];
  const payloadClass = classOf(original);
  const range = call && activityOf(call).read?.range;

  const choose = (): (string | undefined)[] => {
    if (payloadClass === "test_log") return [lines.findLast((line) => VERDICT.test(line)) ?? lines.at(-1)];
    if (errors.length) return [];
    if (payloadClass === "file_read") return [`${plural(all.length, "line")}${range ? ` (${quote(range)})` : ""}`];
    return payloadClass === "terminal" ? [lines[0], lines.at(-1)] : [lines.slice(0, 3).join(" ")];
  };
  const chosen = choose().map((line) => oneLine(line ?? "", LINE_LENGTH));
  return [...new Set([...errors, ...chosen])].filter(Boolean).join(" … ");
}
