import type { Decision } from "../core/policy/make-cut.ts";
import type { Engine } from "./engine.ts";
import type { Reading } from "./read.ts";

/** An agent with tools and a long history that asks for fewer output tokens than this cannot mean it. */
const COLLAPSED = { outputTokens: 1024, historyTokens: 20_000 };

/** Tells the user of what their client does that only they can change. */
export function warnOfClient({ warn }: Engine, { state, placement }: Reading, { record }: Decision): void {
  if (placement.leavesControls)
    warn(
      "two chats with no label were alike, so a pin or a mode was given to neither; name each chat with a sessionId or x-leantail-session",
    );
  if (record.toldAside && !state.record.toldAside)
    warn(
      `${placement.id}: the client rewrites its history on every call, and a cut would not pay, so leantail steps aside until one does`,
    );

  const { maxOutputTokens, toolNames } = state.transcript.conversation;
  const most = state.record.mostOutput ?? 0;
  const tiny = maxOutputTokens <= 16 || (maxOutputTokens < COLLAPSED.outputTokens && maxOutputTokens * 4 <= most);
  if (maxOutputTokens && tiny && toolNames.length && state.transcript.tokens > COLLAPSED.historyTokens)
    warn(
      "the client leaves the model almost no room to answer, as it subtracts its whole history from the window; leantail never raises an output limit, so give the client a far larger window (for example, contextWindow: 2000000)",
    );
}
