import { isLoss, LEAST_SHARE } from "../../base/figures.ts";
import { formatCount } from "../../base/text.ts";
import type { Provenance } from "../../engine/recall/search.ts";

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
/** The length of an original's handle. A longer handle names a span of the conversation. */
const ORIGINAL_HANDLE_LENGTH = 14;

/** Formats a time. A log without timestamps gives 0, which is shown as nothing. */
export const when = (at: number): string => (at ? TIME.format(at) : "");

export const displayTitle = ({ title, id }: { title: string; id: string }): string => title || id;

export const gainOrLoss = (share = 0): string => (isLoss(share) ? "loss" : share >= LEAST_SHARE ? "gain" : "");

export const capitalise = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** A watched turn went out as it came, so its cut was never made. */
export function describeCutKind({ kind, watched }: { kind: "evict" | "compact"; watched?: boolean }): string {
  if (watched) return kind === "evict" ? "Would have evicted" : "Would have compacted";
  return kind === "evict" ? "Eviction" : "Compaction";
}

export const withDots = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(" · ");

export const isSpan = (handle: string): boolean => handle.length > ORIGINAL_HANDLE_LENGTH;

export function describeSource({ handle, tool, kind, message }: Provenance): string {
  if (isSpan(handle)) return `The conversation from message ${formatCount(message)}`;
  return message ? `${tool ? `${tool} ${kind}` : capitalise(kind)}, message ${formatCount(message)}` : "System prompt";
}
