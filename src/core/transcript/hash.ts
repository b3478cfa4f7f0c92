import { hash } from "node:crypto";

export const sha256 = (data: string | Buffer): string => hash("sha256", data);

/** 128 bits of SHA-256, in hex. Stored data is keyed by it, so it can never change. */
export function hashText(text: string): string {
  // UTF-8 maps every lone surrogate to one character, which would give different texts one hash.
  const bytes = text.isWellFormed() ? text : Buffer.concat([Buffer.of(0xff), Buffer.from(text, "utf16le")]);
  return sha256(bytes).slice(0, 32);
}

const HANDLE_DIGITS = 12;

export const toHandle = (hash: string): string => `r_${hash.slice(0, HANDLE_DIGITS)}`;

/** The start of the hash that a handle names, or undefined where the text holds no handle. */
export function parseHandle(handle: string): string | undefined {
  return /\br_([0-9a-f]{10,32})\b/.exec(handle)?.[1];
}

/** The handle of a span. It encodes the span's last node and its number of messages, so nothing is stored for it. */
export const spanHandle = (lastNode: string, messages: number): string =>
  `${toHandle(lastNode)}${messages.toString(16)}`;

/** What `spanHandle` put into the digits of a handle. */
export function readSpanHandle(digits: string): { nodePrefix: string; messages: number } {
  return {
    nodePrefix: digits.slice(0, HANDLE_DIGITS),
    messages: Number.parseInt(digits.slice(HANDLE_DIGITS), 16) || 1,
  };
}
