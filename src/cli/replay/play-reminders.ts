import { buildRequest } from "../../agents/logs/recording.ts";
import { CONVENTIONS } from "../../agents/traits.ts";
import { addReminders, type Decision } from "../../core/policy/make-cut.ts";
import type { RequestState } from "../../core/policy/request-state.ts";
import { originalsIn } from "../../core/transcript/transcript.ts";
import { dumpOfRequest } from "../../engine/archive/dump-of-request.ts";
import { findOccasion } from "../../engine/reminders/find-occasion.ts";
import { searchForReminder } from "../../engine/reminders/remind.ts";
import { describeOriginal } from "../../store/new-rows.ts";
import { openStore } from "../../store/open-store.ts";
import type { Store } from "../../store/store.ts";
import type { PreparedRecording } from "./prepare-recording.ts";

const SESSION = "played";

/**
 * Gives a recording's calls, in their order, the reminders that they would have had. The search needs a store, which is
 * opened for the first call that may get one, and holds only what that call had sent.
 */
export function playReminders(recording: PreparedRecording) {
  const { wire: format, times, calls } = recording;
  const { signal } = new AbortController();
  let store: Store | undefined;
  let held = calls[0]?.messages;

  async function open(): Promise<Store> {
    store = await openStore(":memory:");
    const request = buildRequest(recording, calls[0]);
    await store.restore(dumpOfRequest({ format, request, sessionId: SESSION, times, conventions: CONVENTIONS }));
    return store;
  }
  return {
    async remind(state: RequestState, decision: Decision): Promise<Decision> {
      const occasion = findOccasion(state, decision);
      if (!occasion) return decision;
      const archive = { store: store ?? (await open()), conventions: CONVENTIONS };
      const { messages } = state.transcript;
      const unheld = originalsIn(messages.slice(held)).map((original) =>
        describeOriginal(original, times[original.message.source.position] || state.record.at),
      );
      held = messages.length;
      await archive.store.keepOriginals(SESSION, unheld);
      return addReminders(
        state,
        decision,
        await searchForReminder(archive, { sessionId: SESSION, state, occasion, signal }),
      );
    },
    close: async () => store?.close(),
  };
}
