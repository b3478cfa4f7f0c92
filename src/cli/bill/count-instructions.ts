import { sum } from "../../base/lists.ts";
import { namesInstructionFile } from "../../core/transcript/instruction-files.ts";
import { stretchesIn } from "../../core/transcript/speaker.ts";
import { estimateTokens } from "../../core/transcript/tokens.ts";
import type { TranscriptMessage } from "../../core/transcript/transcript.ts";
import type { SentView } from "../../store/rows.ts";
import type { PreparedRecording } from "../replay/prepare-recording.ts";

/** The tokens of the rules files and skills that the agent's own program has put into a message. */
export function countInstructions({ originals, conventions }: TranscriptMessage): number {
  const added = originals.flatMap(stretchesIn).filter(({ speaker }) => speaker === "context");
  const files = added.filter(({ text }) => namesInstructionFile(text) || conventions.match("skill", text));
  return sum(files, ({ text }) => estimateTokens(text));
}

/** The same for the whole history of each view of a log, by its id. */
export function followInstructions(
  { transcript, scale }: PreparedRecording,
  views: Pick<SentView, "id" | "lastNode">[],
) {
  const upTo = new Map<string, number>();
  let tokens = 0;
  for (const message of transcript.messages) {
    tokens += scale * countInstructions(message);
    upTo.set(message.node, tokens);
  }
  return new Map(views.map(({ id, lastNode }) => [id, upTo.get(lastNode) ?? 0]));
}
