import type * as z from "zod";
import type { RecallTools } from "../transcript/pointer.ts";
import { frame } from "../transcript/quote.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { handoverSchema } from "./stored-schemas.ts";

/** What a session was handed when it began. This shape is stored. */
export type Handover = z.infer<typeof handoverSchema>;

/** The hand-over as it stands in a view, at the fullest length that fits `room` tokens, or else at its shortest. */
export function frameHandover({ texts }: Handover, room: number, tools: RecallTools | undefined): string {
  const text = texts.find((one) => estimateTokens(one) <= room) ?? texts.at(-1);
  const pointer =
    tools &&
    `The earlier work is stored whole. ${tools.search} searches it with this session, and ${tools.recall} fetches a handle, which starts with r_.`;
  const opening = "The user has handed this earlier work over to this conversation, to be carried on.";
  return frame("handover", [opening, text, pointer].filter(Boolean).join("\n"));
}
