import { setTimeout as sleep } from "node:timers/promises";
import { type Statement, sql } from "../sql/database.ts";
import type { RunStep } from "./upkeep.ts";

// Every other writer waits for a transaction, and to write many megabytes takes longer than they will. So a large batch has
// its texts written ahead, in short steps. Nothing can read them until the batch itself has given them a session. Until then
// they stand on the list `written_ahead`, and a reclaim deletes those whose batch was refused or never came. If it does so
// too early, the batch writes them again.

const CHARACTERS_IN_A_STEP = 2_000_000;
const DELETED_IN_A_STEP = 200;
/** Other writers poll for the lock, so it is left free for this share of the time that it was held. */
const REST_SHARE = 0.25;

const IS_HELD = "EXISTS (SELECT 1 FROM session_originals held WHERE held.original = written_ahead.original)";
/** A step's new rows are the last. If it added fewer, this lists some that a session holds, which does them no harm. */
const LIST = "INSERT OR IGNORE INTO written_ahead SELECT id FROM originals ORDER BY id DESC LIMIT @count";

/** Runs a batch through `write`, which makes one transaction of what it is given. */
export async function writeInSteps(
  batch: Statement[],
  write: (batch: Statement[]) => Promise<boolean>,
): Promise<boolean> {
  const guards = batch.filter(({ forbids }) => forbids);
  let [step, characters, isAhead] = [[] as Statement[], 0, false];
  for (const statement of batch) {
    if (!statement.storesText) continue;
    step.push(statement);
    characters += String(statement.values.text).length;
    if (characters < CHARACTERS_IN_A_STEP) continue;
    const start = performance.now();
    // A session that has been forgotten meanwhile must gain no text, even for a while.
    if (!(await write([...guards, ...step, sql(LIST, { count: step.length })]))) return false;
    await sleep((performance.now() - start) * REST_SHARE);
    [step, characters, isAhead] = [[], 0, true];
  }
  return write(isAhead ? [...batch, sql(`DELETE FROM written_ahead WHERE ${IS_HELD}`)] : batch);
}

export async function deleteUnheld(run: RunStep): Promise<void> {
  const some = `SELECT original FROM written_ahead ORDER BY original LIMIT ${DELETED_IN_A_STEP}`;
  const step = `DELETE FROM originals WHERE id IN (SELECT original FROM (${some}) written_ahead WHERE NOT ${IS_HELD});
    DELETE FROM written_ahead WHERE original IN (${some})`;
  while (await run((db) => db.prepare(some).get())) {
    await run((db) => db.transaction(() => db.exec(step)).immediate());
    await sleep(1);
  }
}
