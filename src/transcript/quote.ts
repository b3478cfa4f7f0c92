import { redact } from "./redact.ts";

const FRAMES = ["history_summary", "user_message", "assistant_text", "tool_text", "host_text", "narrative"] as const;
export type Frame = (typeof FRAMES)[number];

const TAG = new RegExp(`<(?=[\\s/]*(?:${FRAMES.join("|")}|system-reminder))`, "gi");
const SPEAKER = /^(?=[ \t]{0,8}(?:User|Human|Assistant|System):)/gm;

/** Text that can neither open nor close a frame, nor start a line as another speaker. */
export function defuse(text: string): string {
  return text.replace(TAG, "‹").replace(SPEAKER, "> ").toWellFormed();
}

/** Tool text as leantail may repeat it in a view. Quote before clipping, or half a secret gets through. */
export const quote = (text: string): string => defuse(redact(text));

/** The body must be quoted already, unless it is the user's own words. */
export function frame(name: Frame, body: string, attributes: Record<string, string | number> = {}): string {
  const given = Object.entries(attributes).map(([key, value]) => ` ${key}="${value}"`);
  const space = body.includes("\n") ? "\n" : "";
  // Two pieces that were harmless apart can make a tag once they are joined.
  const safe = name === "tool_text" || name === "host_text" ? defuse(body) : body;
  return `<${name}${given.join("")}>${space}${safe}${space}</${name}>`;
}
