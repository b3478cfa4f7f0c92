import type { ReminderSource } from "../../core/policy/cut.ts";
import { type Layout, originalsShown } from "../../core/policy/layout.ts";
import type { RecallTools } from "../../core/transcript/pointer.ts";
import { frame } from "../../core/transcript/quote.ts";
import { saidBy } from "../../core/transcript/speaker.ts";
import { estimateTokens } from "../../core/transcript/tokens.ts";
import type { Transcript, TranscriptMessage } from "../../core/transcript/transcript.ts";
import type { Archive } from "../engine.ts";
import type { Reach } from "../reach/reach.ts";
import { search } from "../recall/search.ts";

export interface ReminderOptions {
  /** It admits nothing that was taken back. The request itself is stored already, so a search finds its words too. */
  reach: Reach;
  transcript: Transcript;
  /** The message in which the user has just spoken. */
  message: TranscriptMessage;
  /** The view that will be sent. */
  layout: Layout;
  /** What the reminders in that view show. */
  standing: ReminderSource[];
  /** The most that the text may take, by `estimateTokens`. */
  tokens: number;
  /** Unset where the model has no recall tools. */
  tools?: RecallTools;
  now: number;
  /** It is aborted once the request has gone on without. */
  signal: AbortSignal;
}

const HEADING = "[leantail found these passages in earlier parts of this conversation.]";

/** The passages that bear on what the user has just said, and that the view lacks. Undefined where there are none. */
export async function composeReminder(
  { store }: Archive,
  { reach, message, layout, standing, tokens }: ReminderOptions,
): Promise<{ text: string; sources: ReminderSource[] } | undefined> {
  const query = message.originals.map((original) => saidBy("user", original)).join("\n");
  if (!query.includes("?")) return undefined;
  const whole = originalsShown(layout).filter((original) => !layout.edited.has(original));
  const shown = new Set([...whole, ...standing].map(({ hash }) => hash));
  const admitted = new Map<string, string>();
  const admits: Reach["admits"] = (original) => {
    admitted.set(original.hash.slice(0, 12), original.hash);
    return original.kind !== "system" && !shown.has(original.hash) && reach.admits(original);
  };
  let text = HEADING;
  const sources: ReminderSource[] = [];
  for (const { handle, kind, snippet, offset } of await search(
    store,
    { ...reach, admits },
    { query: query.slice(0, 2000) },
  )) {
    const longer = `${text}\n${frame("tool_text", snippet, { from: kind, id: handle })}`;
    if (estimateTokens(longer) > tokens) break;
    text = longer;
    sources.push({ hash: admitted.get(handle.slice(2)) ?? "", start: offset, end: offset + snippet.length });
  }
  return sources.length ? { text, sources } : undefined;
}
