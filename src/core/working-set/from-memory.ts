import type { FileEvent } from "./file-events.ts";
import { DISTINCTIVE, type WorkingFile } from "./passages.ts";

const RECENT_TURNS = 100;
/** An edit is made from memory if the text that it replaces was last shown more than this many turns before. */
const FRESH_TURNS = 12;
/** What is assumed of a session before its own edits say more. */
const PRIOR = { fromMemory: 1, edits: 3 };
const MOST_EVENTS = 60;

const turnOf = ({ call }: FileEvent) => call.message.turn;

/** The share of its recent edits that the agent made without a fresh look at the text. */
export function shareFromMemory(files: WorkingFile[], newestTurn: number): number {
  let { fromMemory, edits } = PRIOR;
  for (const file of files) {
    const events = file.events.slice(-MOST_EVENTS);
    for (const [index, edit] of events.entries()) {
      const probe = newestTurn - turnOf(edit) < RECENT_TURNS && edit.replaced.find((line) => DISTINCTIVE.test(line));
      const shown = probe && events.slice(0, index).findLast(({ lines }) => lines.some((line) => line.includes(probe)));
      if (!shown) continue;
      edits++;
      if (turnOf(edit) - turnOf(shown) > FRESH_TURNS) fromMemory++;
    }
  }
  return fromMemory / edits;
}
