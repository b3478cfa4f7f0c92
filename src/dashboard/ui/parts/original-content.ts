import type { RecallPage } from "../../../engine/recall/recall.ts";

// An original may be anything that a tool fetched. Only these types are shown or saved as what they claim to be. SVG and
// HTML can hold a script, so they are shown as their source, and saved as text.
const PICTURE = /^image\/(png|jpeg|gif|webp)$/;
const SAVED_AS_IT_IS = /^(?:image|audio|video|application)\/(png|jpeg|gif|webp|pdf|wav|mp3|mp4)$/;
const TEXTUAL = /^text\/|[+/](xml|json)\b/i;

const toBytes = (base64: string) =>
  Uint8Array.from(atob(base64.replace(/[^A-Za-z0-9+/]/g, "")), (char) => char.charCodeAt(0));

export const pictureOf = ({ media }: RecallPage): string | undefined =>
  media && PICTURE.test(media.mediaType) ? `data:${media.mediaType};base64,${media.data}` : undefined;

/** Undefined for media that is no text. */
export function textOf({ text, media }: RecallPage): string | undefined {
  if (!media) return text;
  try {
    return TEXTUAL.test(media.mediaType) ? new TextDecoder().decode(toBytes(media.data)) : undefined;
  } catch {
    // It was not base64 after all.
    return media.data;
  }
}

export function download(original: RecallPage): void {
  const { handle, media } = original;
  const text = textOf(original);
  const extension = text === undefined ? (SAVED_AS_IT_IS.exec(media?.mediaType ?? "")?.[1] ?? "bin") : "txt";
  const blob = new Blob([text ?? toBytes(media?.data ?? "")], { type: "application/octet-stream" });
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(blob),
    download: `${handle}.${extension}`,
  });
  link.click();
  URL.revokeObjectURL(link.href);
}
