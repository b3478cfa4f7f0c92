import { withoutClocks } from "./clocks.ts";
import { hashText } from "./hash.ts";
import type { Part, Role } from "./message.ts";

// A sketch is a message as a few hashes. A session keeps those of its last request, to compare the next one with.
// Sketches are stored, so their form cannot change.

const DIGITS = 12;
const [SAID, PAYLOAD] = ["s", "p"];

export interface SketchedPart {
  /** The start of the original's hash. */
  hash: string;
  /** Equal for two texts that differ only in their clocks. A call's covers its id. */
  likeness: string;
  /** Words, a call or an attachment. The rest are payloads, which a client may blank or shorten. */
  isSaid: boolean;
}

export interface Sketch {
  isReply: boolean;
  parts: SketchedPart[];
}

export const shorten = (hash: string): string => hash.slice(0, DIGITS);

const isSaid = (role: Role, part: Part) =>
  role !== "tool" && (part.kind === "media" ? part.item === undefined : part.kind === "text" || part.kind === "call");

function findLikeness(role: Role, part: Part, hash: string): string {
  if (part.kind === "call") return hashText(`${part.id} ${hash}`);
  if (part.kind !== "text" || role === "assistant" || role === "tool") return hash;
  const plain = withoutClocks(part.text);
  return plain.length === part.text.length ? hash : hashText(plain);
}

/** Gives the sketch, and the same without what a clock changes. */
export function writeSketch(role: Role, parts: Part[], hashes: string[]): { sketch: string; likeness: string } {
  const likenesses = parts.map((part, index) => shorten(findLikeness(role, part, hashes[index] ?? "")));
  const written = parts.map((part, index) => {
    const [hash, likeness] = [shorten(hashes[index] ?? ""), likenesses[index]];
    return `${isSaid(role, part) ? SAID : PAYLOAD}${hash}${likeness === hash ? "" : likeness}`;
  });
  return { sketch: [role[0], ...written].join(), likeness: [role[0], ...likenesses].join() };
}

export function readSketch(sketch: string): Sketch {
  const [role, ...parts] = sketch.split(",");
  return {
    isReply: role === "a",
    parts: parts.map((part) => ({
      hash: part.slice(1, 1 + DIGITS),
      likeness: part.slice(-DIGITS),
      isSaid: part[0] === SAID,
    })),
  };
}
