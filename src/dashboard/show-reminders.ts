import type { Layout } from "../core/policy/layout.ts";
import { labelOfPart } from "../core/transcript/describe-part.ts";
import { toHandle } from "../core/transcript/hash.ts";
import { estimateTokens } from "../core/transcript/tokens.ts";
import { originalsIn, type Transcript, type TranscriptMessage } from "../core/transcript/transcript.ts";
import type { ShownReminder } from "./model.ts";

/** The reminders that follow a message in a view, each with the originals that it quotes. */
export function showReminders(
  message: TranscriptMessage,
  { transcript, layout, scale }: { transcript: Transcript; layout: Layout; scale(tokens: number): number },
): ShownReminder[] | undefined {
  const own = layout.reminders.filter((reminder) => reminder.message === message.index);
  if (!own.length) return undefined;
  const earlier = originalsIn(transcript.messages.slice(0, message.index));
  function describe(hash: string) {
    const original = earlier.find((one) => one.hash === hash);
    if (!original) return { handle: toHandle(hash), label: "Stored text that the client no longer sends" };
    const { number, role } = original.message;
    const what = original.part.kind === "text" ? role : labelOfPart(original);
    return { handle: toHandle(hash), label: `Message ${number}, ${what}`, message: number };
  }
  return own.map(({ text, sources }) => ({
    text,
    tokens: scale(estimateTokens(text)),
    sources: Array.from(new Set(sources.map(({ hash }) => hash)), describe),
  }));
}
