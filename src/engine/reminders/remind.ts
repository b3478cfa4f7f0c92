import { endsWithin } from "../../base/ends-within.ts";
import { errorMessage } from "../../base/errors.ts";
import type { Reminder } from "../../core/policy/cut.ts";
import { tokensInReminders } from "../../core/policy/reminders.ts";
import type { RequestState } from "../../core/policy/request-state.ts";
import type { Original } from "../../core/transcript/transcript.ts";
import type { Store } from "../../store/store.ts";
import type { Archive, Engine } from "../engine.ts";
import { causeOf } from "../events/events.ts";
import { whoseRequest } from "../events/tell-of-view.ts";
import { modelsReach } from "../reach/reach.ts";
import type { Reading } from "../read.ts";
import { composeReminder } from "./compose-reminder.ts";
import type { Occasion } from "./find-occasion.ts";

export const DEADLINE_MS = 3000;
/** A long history that has come all at once must be indexed first. While that goes forward, the search has up to this many deadlines. */
export const MOST_DEADLINES = 5;

const following = ({ message, hash }: Original) => ({ message: message.index, hash });

/** The reminders that a request gains, once its text is stored. */
export async function remind(engine: Engine, reading: Reading, occasion: Occasion): Promise<Reminder[]> {
  const { tools } = reading.state;
  const { afterReset } = occasion;
  const text = `[leantail: earlier messages of this session are no longer in the prompt. They are stored, and ${tools?.search} can find them.]`;
  const line = afterReset ? [{ ...following(afterReset), text, sources: [] }] : [];
  const rest = { ...occasion, tokens: occasion.tokens - tokensInReminders(line) };
  return [...line, ...(await searchInTime(engine, reading, rest))];
}

/** A search that fails or is late gives nothing. */
async function searchInTime(engine: Engine, reading: Reading, occasion: Occasion): Promise<Reminder[]> {
  const { call, state, placement } = reading;
  const late = new AbortController();
  const signal = call.signal ? AbortSignal.any([late.signal, call.signal]) : late.signal;
  const fallback = { type: "fallback", ...whoseRequest(reading), to: "no_reminder" } as const;
  let hasAdvanced = true;
  const onIndexing = () => {
    hasAdvanced = true;
  };
  const store: Store = { ...engine.store, match: (query) => engine.store.match({ ...query, onIndexing }) };
  const searching = searchForReminder({ ...engine, store }, { sessionId: placement.id, state, occasion, signal });
  try {
    for (let waits = 0; hasAdvanced && waits < MOST_DEADLINES && !signal.aborted; waits++) {
      hasAdvanced = false;
      if (await endsWithin(searching, DEADLINE_MS)) return await searching;
    }
    signal.throwIfAborted();
    late.abort();
    engine.emit?.({ ...fallback, cause: "timeout" });
    engine.warn("the search for a reminder took too long; the request goes without");
  } catch (error) {
    call.signal?.throwIfAborted();
    engine.emit?.({ ...fallback, cause: causeOf(error) });
    engine.warn(`the search for a reminder failed (${errorMessage(error)}); the request goes without`);
  }
  return [];
}

/** The reminder for the user's new words, if anything in the session's reach bears on them. */
export async function searchForReminder(
  archive: Archive,
  options: { sessionId: string; state: RequestState; occasion: Occasion; signal: AbortSignal },
): Promise<Reminder[]> {
  const { sessionId, state, signal } = options;
  const { words, layout, tokens } = options.occasion;
  if (!words) return [];
  const reach = await modelsReach(archive.store, [sessionId]);
  const composed = await composeReminder(archive, {
    // A model may ask for what was taken back, and is then told so. It is never reminded of it.
    reach: { ...reach, admits: (original) => original.standing !== "undone" && reach.admits(original) },
    transcript: state.transcript,
    message: words.message,
    layout,
    standing: layout.reminders.flatMap(({ sources }) => sources),
    tokens,
    tools: state.tools,
    now: state.record.at,
    signal,
  });
  if (!composed?.sources.length) return [];
  const sources = composed.sources.map(({ hash, start, end }) => ({ hash, start, end }));
  return [{ ...following(words), text: composed.text, sources }];
}
