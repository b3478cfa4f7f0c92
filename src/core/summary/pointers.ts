import { redact } from "../../base/redact.ts";
import { slice } from "../../base/text.ts";
import { toHandle } from "../transcript/hash.ts";
import { originalsIn } from "../transcript/transcript.ts";
import { wordsIn } from "../transcript/words.ts";
import type { SummarySource } from "./source.ts";

/** In place of the pointers, where there is no room for examples. */
export const briefPointers = (source: SummarySource): string[] =>
  source.tools
    ? [`Do not guess a detail: ${source.tools.search} finds it, and ${source.tools.recall} fetches an r_ handle.`]
    : pointers(source, []);

/** The summary's recovery pointers: an example search and an example recall, which work exactly as written. */
export function pointers({ messages, tools }: SummarySource, anchors: string[]): string[] {
  if (!tools)
    return ["For a detail that is not here, read the file or run the command again, or ask the user. Do not guess it."];
  const originals = originalsIn(messages).filter(({ part }) => part.text && part.kind !== "media");
  const example = originals.findLast(({ part }) => part.kind === "result") ?? originals.at(-1);
  if (!example) return [];
  const word = wordsIn(redact(slice(example.part.text, 0, 200))).find((one) => one !== "redacted");
  const query = anchors[0] ?? word;
  return [
    "Every message above is stored whole. Look a detail up rather than guess it or redo the work.",
    ...(query
      ? [`- Search all of them by any words, path or name: ${tools.search}(${JSON.stringify({ query })})`]
      : []),
    `- Fetch an original by its handle, here from message ${example.message.number}: ${tools.recall}(${JSON.stringify({ handle: toHandle(example.hash) })})`,
  ];
}
