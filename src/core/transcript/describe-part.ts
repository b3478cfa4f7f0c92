import { describeMedia } from "./media.ts";
import type { Original } from "./transcript.ts";

/** What a part is, for people. For example `Bash result`. */
export function labelOfPart({ part, call }: Original): string {
  const tool = call?.part.tool ?? "Tool";
  if (part.kind === "call") return `${tool} call`;
  if (part.kind === "argument") return `${tool} argument ${part.key}`;
  if (part.kind === "result") return `${tool} ${part.isError ? "error" : "result"}`;
  return { text: "Text", media: "Attachment", other: "Other" }[part.kind];
}

export const textOfPart = ({ part }: Original): string =>
  part.kind === "media" && part.binary ? describeMedia(part) : part.text;
