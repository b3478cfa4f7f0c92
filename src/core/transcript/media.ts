import { GIF } from "image-size/types/gif";
import { JPG } from "image-size/types/jpg";
import { PNG } from "image-size/types/png";
import { WEBP } from "image-size/types/webp";
import { clamp } from "../../base/lists.ts";
import { formatCount } from "../../base/text.ts";
import type { Conversation, Media } from "./message.ts";
import { estimateTokens } from "./tokens.ts";

const HEADER_CHARACTERS = 256 * 1024;
const UNMEASURED_TOKENS = 1600;
const PDF_PAGE_TOKENS = 2500;
const PDF_PAGE_BYTES = 50_000;
const AUDIO_BYTES_PER_TOKEN = 1000;

export function readDimensions({ text, binary }: Media): { width: number; height: number } | undefined {
  if (!binary) return undefined;
  const header = Buffer.from(text.slice(0, HEADER_CHARACTERS), "base64");
  try {
    return [PNG, JPG, GIF, WEBP].find((type) => type.validate(header))?.calculate(header);
  } catch {
    // A damaged image just has no known size here. Refusing it is up to the provider.
    return undefined;
  }
}

const countBytes = ({ text, binary }: Media): number => Buffer.byteLength(text, binary ? "base64" : "utf8");

function pdfPages(media: Media): number {
  const source = Buffer.from(media.text, "base64").toString("latin1");
  // Pages inside compressed streams cannot be counted. If none is found, the number is estimated from the file's size.
  return source.match(/\/Type ?\/Page\b/g)?.length ?? clamp(Math.round(countBytes(media) / PDF_PAGE_BYTES), 1, 40);
}

/** What the provider charges for media, which has little to do with the length of its base64. */
export function mediaTokens(media: Media, { patch, maxTokens }: Conversation["imageCost"]): number {
  if (media.mediaType.startsWith("text/"))
    return media.binary ? Math.ceil(countBytes(media) / 3) : estimateTokens(media.text);
  if (!media.binary) return UNMEASURED_TOKENS;
  if (media.mediaType === "application/pdf") return pdfPages(media) * PDF_PAGE_TOKENS;
  if (media.mediaType.startsWith("audio/")) return Math.ceil(countBytes(media) / AUDIO_BYTES_PER_TOKEN);
  const pixels = readDimensions(media);
  if (!pixels) return UNMEASURED_TOKENS;
  return Math.min(maxTokens, Math.ceil(pixels.width / patch) * Math.ceil(pixels.height / patch));
}

/** Whether its tokens may be any multiple of the estimate. Neither an address nor the bytes of a video tell its length. */
export const isSizeUnknown = ({ mediaType, binary, plain }: Media): boolean =>
  binary ? mediaType.startsWith("video") : !plain && !mediaType.startsWith("image");

/** For example `image/png, 1280×720, 84 KB`. */
export function describeMedia(media: Media): string {
  // The length of an address says nothing of the file's.
  if (!media.binary && !media.plain && !media.mediaType.startsWith("text/")) return `${media.mediaType}, by URL or id`;
  const pixels = readDimensions(media);
  const size = `${formatCount(Math.ceil(countBytes(media) / 1000))} KB`;
  return [media.mediaType, pixels && `${pixels.width}×${pixels.height}`, size].filter(Boolean).join(", ");
}
