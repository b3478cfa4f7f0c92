import { randomBytes } from "node:crypto";
import { hashText } from "../core/transcript/hash.ts";
import { shorten } from "../core/transcript/sketch.ts";
import type { Transcript } from "../core/transcript/transcript.ts";

/** An app fetches an unlabelled session's text by this id, so no two sessions ever get the same one. */
export const newSessionId = (): string => `s_${randomBytes(6).toString("hex")}`;

/** The id that a label's session has, unless another session had it first. */
export const usualId = ({ user, label }: { user?: string; label: string }): string =>
  user ? `${user}:${label}` : label;

export const spareId = (taken: string): string => `${taken}~${randomBytes(3).toString("hex")}`;

/** A recorded history gets the same id each time that it is read. */
export const idOfLog = ({ messages }: Transcript): string => `s_${shorten(hashText(`log ${messages.at(-1)?.node}`))}`;

/** An app may hand back the id that an unlabelled view gave it. That is no label, as it may have gone to two people. */
export const isIssuedId = (name: string): boolean => /^s_[0-9a-f]{12}$/.test(name);
