import { attachmentsIn } from "../transcript/attachments.ts";
import { toHandle } from "../transcript/hash.ts";
import type { Original, Transcript } from "../transcript/transcript.ts";
import type { Compaction } from "./cut.ts";

// A summary is text. So the attachments that must outlast their messages follow it, in the same message.

/** The part of a compaction that carries these attachments. */
export function carry(originals: Original[]): Pick<Compaction, "attachments"> {
  const attachments = originals.map((original) => {
    const { message, hash } = original;
    const caption = `[attached to message ${message.number} · ${toHandle(hash)}]`;
    return { message: message.index, slot: message.originals.indexOf(original), hash, caption };
  });
  return attachments.length ? { attachments } : {};
}

/** The attachments that a compaction carries, each with its caption. */
export function findCarried(transcript: Transcript, compaction: Compaction | undefined): Map<Original, string> {
  const carried = new Map<Original, string>();
  if (!compaction?.attachments) return carried;
  const { attachments, tailStart, survivors } = compaction;
  const isSummarised = ({ message: { index } }: Original) => index < tailStart && !survivors.includes(index);
  for (const { message, slot, hash, caption } of attachments) {
    const inPlace = transcript.messages[message]?.originals[slot];
    // A client that rewrites its history may have moved it, or taken it out.
    const original =
      inPlace?.hash === hash ? inPlace : attachmentsIn(transcript).find((one) => one.original.hash === hash)?.original;
    if (original && isSummarised(original)) carried.set(original, caption);
  }
  return carried;
}
