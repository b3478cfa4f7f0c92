import { oneLine, plural } from "../../base/text.ts";
import { readActivity } from "../transcript/activity.ts";
import { findFailure } from "../transcript/failure.ts";
import { describeMedia } from "../transcript/media.ts";
import { remember } from "../transcript/notes.ts";
import { outputLines, verdictAmong } from "../transcript/output-lines.ts";
import { classifyPayload } from "../transcript/payload-class.ts";
import { quote } from "../transcript/quote.ts";
import type { Original } from "../transcript/transcript.ts";

const LINE_LENGTH = 120;

/** One line that says what a payload held, in the way that suits its class. */
export const writePreview = remember(choosePreview, ({ call }) => [call?.notes, call?.isRecall]);

function choosePreview(original: Original): string {
  const { part, call } = original;
  if (part.kind === "media") return oneLine(quote(describeMedia(part)), LINE_LENGTH);
  const errors = findFailure(original)?.lines ?? [];
  const payloadClass = classifyPayload(original);
  const range = call && readActivity(call).read?.range;

  const choose = (): (string | undefined)[] => {
    if (errors.length && payloadClass !== "test_log") return [];
    if (payloadClass === "file_read")
      return [`${plural(part.text.split("\n").length, "line")}${range ? ` (${quote(range)})` : ""}`];
    const lines = outputLines(part.text);
    if (payloadClass === "test_log") return [verdictAmong(lines) ?? lines.at(-1)];
    return payloadClass === "terminal" ? [lines[0], lines.at(-1)] : [lines.slice(0, 3).join(" ")];
  };
  const chosen = choose().map((line) => oneLine(line ?? "", LINE_LENGTH));
  return [...new Set([...errors, ...chosen])].filter(Boolean).join(" … ");
}
