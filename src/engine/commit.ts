import { LeantailError } from "../base/errors.ts";
import { addReminders, type Decision } from "../core/policy/make-cut.ts";
import { noteClientCompaction } from "./client-compaction.ts";
import { rowsToCommit } from "./commit-rows.ts";
import type { Engine } from "./engine.ts";
import { afterFault, explainBadJson } from "./faults.ts";
import type { Reading } from "./read.ts";
import { findLiveOccasion } from "./reminders/find-occasion.ts";
import { remind } from "./reminders/remind.ts";
import { warnOfClient } from "./warn-of-client.ts";

const MOST_TRIES = 8;

/**
 * Where a reminder may be due, the request's text is stored first. The search then finds all that the view leaves out,
 * and knows what this very request has taken back.
 */
async function write(engine: Engine, reading: Reading, decision: Decision): Promise<Decision | undefined> {
  const { store } = engine;
  const rows = explainBadJson(() => rowsToCommit(reading, decision));
  const occasion = findLiveOccasion(reading, decision);
  if (!occasion) return (await store.commit(rows)) ? decision : undefined;

  if (!(await store.commit({ ...rows, textOnly: true }))) return undefined;
  const reminded = addReminders(reading.state, decision, await remind(engine, reading, occasion));
  const rest = reminded === decision ? rows : rowsToCommit(reading, reminded);
  const assumes = { ...rest.assumes, node: rest.view.lastNode };
  return (await store.commit({ ...rest, step: {}, nodes: [], originals: [], assumes })) ? reminded : undefined;
}

/**
 * Stores the request with its decision, and gives what may be sent. Undefined where the store changed after the request
 * was read, so that it must be read again. A fault of the look-up, the decision or the write ends here.
 */
export async function commit(
  engine: Engine,
  reading: Reading,
  deciding: Promise<Decision>,
  tries: number,
): Promise<Decision | undefined> {
  try {
    const decision = await deciding;
    if (reading.lookUpFault) throw reading.lookUpFault.error;
    if (reading.kind === "side") {
      const compacts = reading.call.client?.compaction || reading.state.transcript.conversation.asksCompaction;
      if (compacts && reading.state.mode !== "bypass") await noteClientCompaction(engine, reading);
      return decision;
    }
    // The first try has as a rule stored every original. Where it could not, no cut may go out unstored.
    const isHeld = reading.stored.held >= reading.state.transcript.messages.length;
    if (reading.call.guess === "trial" && isHeld) return decision;
    const stored = await write(engine, reading, decision);
    if (stored) {
      warnOfClient(engine, reading, stored);
      return stored;
    }
    if (tries < MOST_TRIES) return undefined;
    throw new LeantailError("store_unavailable", "the store keeps changing under this conversation");
  } catch (error) {
    return afterFault(engine, reading, error);
  }
}
