import { endsWithin } from "../../base/ends-within.ts";
import { errorMessage } from "../../base/errors.ts";
import type { Reminder } from "../../core/policy/cut.ts";
import type { Original } from "../../core/transcript/transcript.ts";
import type { Engine } from "../engine.ts";
import { modelsReach } from "../reach/reach.ts";
import type { Reading } from "../read.ts";
import { composeReminder } from "./compose-reminder.ts";
import type { Occasion } from "./find-occasion.ts";

/** It leaves time to index a long history that has come all at once. */
export const DEADLINE_MS = 3000;

const following = ({ message, hash }: Original) => ({ message: message.index, hash });

/** The reminders that a stored request gains. A search that fails or is late gives none. */
export async function remind(engine: Engine, reading: Reading, occasion: Occasion): Promise<Reminder[]> {
  const late = new AbortController();
  const signal = AbortSignal.any([late.signal, ...(reading.call.signal ? [reading.call.signal] : [])]);
  const searching = search(engine, reading, occasion, signal);
  try {
    if (await endsWithin(searching, DEADLINE_MS)) return await searching;
    late.abort();
    engine.warn("the search for a reminder took too long; the request goes without");
  } catch (error) {
    reading.call.signal?.throwIfAborted();
    engine.warn(`the search for a reminder failed (${errorMessage(error)}); the request goes without`);
  }
  return [];
}

async function search(
  engine: Engine,
  { state, placement }: Reading,
  { words, layout, tokens }: Occasion,
  signal: AbortSignal,
): Promise<Reminder[]> {
  if (!words) return [];
  const reach = await modelsReach(engine.store, [placement.id]);
  const composed = await composeReminder(engine, {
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
