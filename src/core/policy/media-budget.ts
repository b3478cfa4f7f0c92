import type * as z from "zod";
import { largest, sum } from "../../base/lists.ts";
import { readDimensions } from "../transcript/media.ts";
import type { Original } from "../transcript/transcript.ts";
import { allowanceUnder, heldAttachments, newestWithin } from "./held-attachments.ts";
import { type Layout, originalsShown } from "./layout.ts";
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
export function mediaIn(layout: Layout): Original[] {
  return originalsShown(layout).filter(
    (one) => one.part.kind === "media" && !one.part.mediaType.startsWith("text/") && !layout.edited.has(one),
  );
}

const bytesOf = ({ part }: Original) => part.text.length;

export function measureLoad(layout: Layout, media = mediaIn(layout)): Load {
  return {
    bytes: Math.round(layout.tokens * WIRE_BYTES_PER_TOKEN) + sum(media, bytesOf),
    images: media.length,
    largestImageBytes: largest(media, bytesOf),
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
 * the next cut is far off. Held attachments go only where that was not enough, and the newest turn's media only after a
 * refusal that nothing else could mend. `mayLeave` says which media this cut is able to take out.
 */
export function chooseMediaToShed(
  state: RequestState,
  layout: Layout,
  refused: boolean,
  mayLeave = ({ part }: Original) => !part.fixed,
): Original[] {
  const { size } = state.limits;
  const media = mediaIn(layout);
  let { bytes, images } = measureLoad(layout, media);
  const shed = new Set<Original>();
  let gained = false;
  const isNewest = ({ message }: Original) => message.turn === state.transcript.newestTurn;
  const take = (original: Original) => {
    shed.add(original);
    // The provider's true limit is not known, so a view that is a good deal lighter is worth a try.
    gained ||= !isNewest(original) && bytesOf(original) > bytes / 10;
    bytes -= bytesOf(original);
    images--;
  };
  const held = new Set(heldAttachments(state, layout));
  const older = media.filter((one) => mayLeave(one) && !isNewest(one));
  for (const original of older) {
    const isInTheWay = !held.has(original) && (bytes > size.bytes / 2 || images > size.images / 2);
    if (isInTheWay || isRefusedAlone(original, size)) take(original);
  }

  const attached = older.filter((one) => held.has(one) && !shed.has(one));
  const allowance = (limit: number, rest: number) => Math.min(allowanceUnder(limit, rest), limit - rest);
  const light = newestWithin(attached, allowance(size.bytes, bytes - sum(attached, bytesOf)), bytesOf);
  const staying = new Set(newestWithin(light, allowance(size.images, images - attached.length), () => 1));
  for (const original of attached) if (!staying.has(original)) take(original);

  for (const original of media.filter((one) => mayLeave(one) && isNewest(one))) {
    if (images > size.images || (bytes > size.bytes && refused && !gained) || isRefusedAlone(original, size))
      take(original);
  }
  return media.filter((original) => shed.has(original));
}
