import type { z } from "zod";
import { readDimensions } from "../transcript/media.ts";
import type { Original } from "../transcript/transcript.ts";
import { flatMap, largest, sum } from "../util/lists.ts";
import type { Layout } from "./layout.ts";
import type { RequestState } from "./request-state.ts";
import type { sizeLimitsSchema } from "./stored-schemas.ts";

// A screenshot costs few tokens and many bytes, so providers refuse a view full of them long before its window is full.

/** What a provider takes in one request. */
export type SizeLimits = z.infer<typeof sizeLimitsSchema>;

/** What a view puts against those limits. */
export interface Load {
  bytes: number;
  images: number;
  largestImageBytes: number;
}

/** Under the 30 to 32 MB that Vertex and many gateways take. A lower limit is learnt from a refusal. */
export const USUAL_BYTES = 27e6;
/** A token's three bytes of text grow by JSON's escapes and keys. */
export const WIRE_BYTES_PER_TOKEN = 3.5;

export function usualImages(model: string, contextLength: number): number {
  if (!/claude/i.test(model)) return 1500;
  return contextLength > 200_000 ? 600 : 100;
}

/** The media that a view still holds, oldest first. Some providers count documents among the images. */
export function mediaIn({ kept, edited }: Layout): Original[] {
  return flatMap(kept, ({ originals }) =>
    originals.filter((one) => one.part.kind === "media" && !one.part.mediaType.startsWith("text/") && !edited.has(one)),
  );
}

export function measureLoad(layout: Layout, media = mediaIn(layout)): Load {
  return {
    bytes: Math.round(layout.tokens * WIRE_BYTES_PER_TOKEN) + sum(media, ({ part }) => part.text.length),
    images: media.length,
    largestImageBytes: largest(media, ({ part }) => part.text.length),
  };
}

/** Whether the provider is known to refuse this image, whatever else the request holds. */
function isRefusedAlone({ part }: Original, { imageBytes = Infinity, imageSide }: SizeLimits): boolean {
  if (part.kind !== "media" || !part.mediaType.startsWith("image/")) return false;
  const pixels = imageSide === undefined ? undefined : readDimensions(part);
  return part.text.length > imageBytes || Math.max(pixels?.width ?? 0, pixels?.height ?? 0) > (imageSide ?? Infinity);
}

export function isOverMediaBudget({ limits }: RequestState, layout: Layout): boolean {
  const media = mediaIn(layout);
  if (!media.length) return false;
  const { bytes, images } = measureLoad(layout, media);
  return (
    bytes > limits.size.bytes || images > limits.size.images || media.some((one) => isRefusedAlone(one, limits.size))
  );
}

/**
 * The media that must leave a view that is over its budget. The oldest goes first, until half the budget is free, so that
 * the next cut is far off. The newest turn's goes only after a refusal that nothing else could mend.
 */
export function chooseMediaToShed({ limits, transcript }: RequestState, layout: Layout, refused: boolean): Original[] {
  const media = mediaIn(layout);
  let { bytes, images } = measureLoad(layout, media);
  const shed: Original[] = [];
  let gained = false;
  for (const original of media.filter(({ part }) => !part.fixed)) {
    const isNewest = original.message.turn === transcript.newestTurn;
    const share = isNewest ? 1 : 1 / 2;
    const [tooHeavy, tooMany] = [bytes > limits.size.bytes * share, images > limits.size.images * share];
    const goes = isNewest ? tooMany || (tooHeavy && refused && !gained) : tooHeavy || tooMany;
    if (!goes && !isRefusedAlone(original, limits.size)) continue;
    shed.push(original);
    // The provider's true limit is not known, so a view that is a good deal lighter is worth a try.
    gained ||= !isNewest && original.part.text.length > bytes / 10;
    bytes -= original.part.text.length;
    images--;
  }
  return shed;
}
