import { redact } from "../../base/redact.ts";

const FRAMES = [
  "history_summary",
  "user_message",
  "assistant_text",
  "tool_text",
  "host_text",
  "narrative",
  "pinned_text",
  "handover",
] as const;
export type FrameTag = (typeof FRAMES)[number];

const TAG = new RegExp(`<(?=[\\s/]*(?:${FRAMES.join("|")}|system-reminder))`, "gi");
const WHOLE_TAG = new RegExp(`(</?(?:${FRAMES.join("|")})(?: [^<>\\n]*)?>)`);
const SPEAKER = /^(?=[ \t]{0,8}(?:User|Human|Assistant|System):)/gm;

/** Alters text so that it can neither open nor close a frame, nor start a line as another speaker, as "User:" would. */
export function defuse(text: string): string {
  return text.replace(TAG, "‹").replace(SPEAKER, "> ").toWellFormed();
}

/**
 * Makes tool text safe to repeat in a view, by masking its secrets and defusing it. Call this before clipping the text,
 * because a secret that is cut in half is no longer recognised.
 */
export const quote = (text: string): string => defuse(redact(text));

/**
 * Wraps text in a frame: a tag that says where it came from. Pass the body through `quote` first, unless it is the
 * user's own words.
 */
export function frame(name: FrameTag, body: string, attributes: Record<string, string | number> = {}): string {
  const given = Object.entries(attributes).map(([key, value]) => ` ${key}="${value}"`);
  const space = body.includes("\n") ? "\n" : "";
  // Two pieces that were harmless apart can make a tag once they are joined.
  const safe = name === "tool_text" || name === "host_text" ? defuse(body) : body;
  return `<${name}${given.join("")}>${space}${safe}${space}</${name}>`;
}

/** Rewrites a text that is framed already. Its tags stay as they are, and what is left between them makes no new one. */
export const rewriteBetweenTags = (framed: string, rewrite: (text: string) => string): string =>
  framed
    .split(WHOLE_TAG)
    .map((piece, place) => (place % 2 ? piece : defuse(rewrite(piece))))
    .join("");
