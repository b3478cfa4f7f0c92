import type * as z from "zod";
import { hashText } from "../transcript/hash.ts";
import type { compactionSchema, editSchema, editsSchema, reminderSchema } from "./stored-schemas.ts";

/** What stands in the view for one original. These shapes are stored. */
export type Edit = z.infer<typeof editSchema>;

export type Compaction = z.infer<typeof compactionSchema>;

export type Reminder = z.infer<typeof reminderSchema>;

export type ReminderSource = Reminder["sources"][number];

export type Edits = z.infer<typeof editsSchema>;

/** A cut holds the text that it produced, so no later version or setting can change a view that was sent. */
export interface Cut extends Edits {
  id: string;
  /** Set where it has reminders: the id of the same cut without them. */
  plainId?: string;
}

export function sealCut({ compaction, edits, pinned, reminders }: Edits): Cut {
  const id = hashText(JSON.stringify([compaction ?? null, edits, ...(pinned ? [pinned] : [])]));
  return withReminders({ id, compaction, edits, pinned }, reminders);
}

export const plainIdOf = ({ id, plainId = id }: Cut): string => plainId;

/** The same cut with these reminders in place of its own. */
export function withReminders(cut: Cut, reminders: Reminder[] = []): Cut {
  const { compaction, edits, pinned } = cut;
  const plain = { id: plainIdOf(cut), compaction, edits, pinned };
  if (!reminders.length) return plain;
  const id = hashText(JSON.stringify([plain.id, reminders.map(({ message, hash, text }) => [message, hash, text])]));
  return { ...plain, id, plainId: plain.id, reminders };
}

export const NO_CUT = sealCut({ edits: [] });
