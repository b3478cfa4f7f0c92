import { LeantailError } from "../base/errors.ts";
import type { Decision } from "../core/policy/make-cut.ts";
import { noteClientCompaction } from "./client-compaction.ts";
import { rowsToCommit } from "./commit-rows.ts";
import type { Engine } from "./engine.ts";
import { afterFault, explainBadJson } from "./faults.ts";
import type { Reading } from "./read.ts";
import { warnOfClient } from "./warn-of-client.ts";

const MOST_TRIES = 8;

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
    if (await engine.store.commit(explainBadJson(() => rowsToCommit(reading, decision)))) {
      warnOfClient(engine, reading, decision);
      return decision;
    }
    if (tries < MOST_TRIES) return undefined;
    throw new LeantailError("store_unavailable", "the store keeps changing under this conversation");
  } catch (error) {
    return afterFault(engine, reading, error);
  }
}
