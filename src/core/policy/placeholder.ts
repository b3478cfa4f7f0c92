import { sum } from "../../base/lists.ts";
import { formatCount, oneLine } from "../../base/text.ts";
import { type Finding, findingsIn, joinFindings } from "../findings/findings.ts";
import { tellingWords } from "../findings/fresh-words.ts";
import { FRAMED_WORDS_LABEL, type KeptText } from "../summary/kept-from-results.ts";
import { labelCall } from "../transcript/activity.ts";
import { attachmentsIn } from "../transcript/attachments.ts";
import { wasSeenLate } from "../transcript/first-seen.ts";
import { type Outcome, readOutcome } from "../transcript/outcome.ts";
import { classifyPayload } from "../transcript/payload-class.ts";
import { pointerTo, type RecallTools } from "../transcript/pointer.ts";
import { frame, quote } from "../transcript/quote.ts";
import type { Original } from "../transcript/transcript.ts";
import { joinPassages, type Passage } from "../working-set/passages.ts";
import type { CutInputs } from "./evict.ts";
import { canRecall } from "./held-attachments.ts";
import { writePreview } from "./preview.ts";
import type { Payload } from "./stale-payloads.ts";

const SHOWN_FINDINGS = { most: 2, leastWeight: 0.6 };

function labelledPointer(original: Original, tools: RecallTools | undefined): string {
  const { part } = original;
  const pointer = pointerTo(original, { tools });
  return part.kind === "argument" ? `argument ${oneLine(quote(part.key), 40)}: ${pointer}` : pointer;
}

function describeOutcome({ verdict, exitCode, running }: Outcome): string | undefined {
  if (running) return `was still running, id ${quote(running)}`;
  if (verdict === "failed") return exitCode ? `exit ${exitCode}` : "error";
  return verdict === "cut off" || verdict === "printed an error" ? verdict : undefined;
}

/** The preview, and the surest findings that add to it. One that goes on from a line of the preview takes that line's place. */
function withFindings(preview: string, findings: Finding[]): string {
  const shown = new Set(tellingWords(preview));
  const added = findings
    .slice(0, SHOWN_FINDINGS.most)
    .filter(
      ({ text, weight }) => weight >= SHOWN_FINDINGS.leastWeight && tellingWords(text).some((word) => !shown.has(word)),
    );
  const rest = preview.split(" … ").filter((line) => !added.some(({ text }) => text.includes(line.replace(/…$/, ""))));
  return [...rest, joinFindings(added)].filter(Boolean).join(" … ");
}

/** A placeholder's heading and preview. Its anchors are added once the whole cut is known. */
export function describePayload(
  inputs: CutInputs,
  { originals }: Pick<Payload, "originals">,
  kept: { passages?: Passage[]; framed?: KeptText } = {},
): string {
  const { transcript, times, record, tools } = inputs;
  const [first] = originals;
  // Only the user could bring back an attachment that no recall can show, so its placeholder must not offer one.
  const isLost = !canRecall(inputs, first) && attachmentsIn(transcript).some(({ original }) => original === first);
  const seenLate = wasSeenLate(
    transcript.messages.slice(first.message.index, transcript.turnStarts[first.message.turn + 1]),
    times,
  );
  const fields = [
    first.call || first.part.kind === "result" ? labelCall(first.call) : "attachment",
    classifyPayload(first),
    `message ${first.message.number}`,
    `${seenLate ? "by " : ""}${new Date(times[first.message.index] ?? record.at).toISOString().slice(11, 19)}Z`,
    `${formatCount(sum(originals, ({ tokens }) => tokens) * record.calibration)} tokens`,
    describeOutcome(readOutcome(first)),
    ...originals.map((original) => labelledPointer(original, isLost ? undefined : tools)),
    isLost && "only the user can attach it again",
  ];
  const findings = kept.passages?.length ? [] : findingsIn(first, transcript);
  const preview = first.part.kind === "argument" ? "" : withFindings(writePreview(first), findings);
  const excerpts = kept.passages?.length
    ? `\nlines still in use, with later edits: ${frame("tool_text", quote(joinPassages(kept.passages)))}`
    : "";
  const { words, mode } = kept.framed ?? {};
  const framed = [
    words && `\nit ${FRAMED_WORDS_LABEL} ${frame("tool_text", words)}`,
    mode && `\nit printed this reminder: ${frame("tool_text", mode)}`,
  ].join("");
  return `[evicted: ${fields.filter(Boolean).join(" · ")}]${preview && `\n> ${preview}`}${excerpts}${framed}`;
}
