import { isUtf8 } from "node:buffer";
import { asObject, asObjects, asString, isObject, type JsonObject } from "../../base/json.ts";
import type { Media } from "../../core/transcript/message.ts";
import type { Answer } from "../rounds.ts";
import { IMAGES, IMAGES_AND_PDF } from "../shared/recall-media.ts";

const KINDS = ["image", "video", "audio", "document"];
const TEXT_TYPES = new Map([
  ["txt", "text/plain"],
  ["md", "text/markdown"],
  ["csv", "text/csv"],
  ["html", "text/html"],
]);

/** AWS's SDKs hold as bytes what the wire has in base64. This gives the wire's form, and copies only what it changes. */
export function withBase64(value: unknown): unknown {
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length).toString("base64");
  if (typeof value !== "object" || !value) return value;
  let copy: object | undefined;
  for (const [key, child] of Object.entries(value)) {
    const onWire = withBase64(child);
    if (Object.is(onWire, child)) continue;
    copy ??= Array.isArray(value) ? [...value] : { ...value };
    Reflect.set(copy, key, onWire);
  }
  return copy ?? value;
}

const textsOf = (content: unknown) => asObjects(content).map(({ text }) => asString(text));

// Later replies cite such a block by its index.
const isCited = ({ citations }: JsonObject) => asObject(citations).enabled === true;

function readSource(kind: string, { format, source }: JsonObject): Media {
  const { bytes, s3Location, text, content } = asObject(source);
  const textType = kind === "document" ? TEXT_TYPES.get(asString(format) || "txt") : undefined;
  const mediaType = textType ?? `${kind === "document" ? "application" : kind}/${asString(format)}`;
  if (s3Location) return { text: asString(asObject(s3Location).uri), mediaType, binary: false };
  const inWords = (words: string) => ({ text: words, mediaType: textType ?? "text/plain", binary: false, plain: true });
  if (typeof bytes !== "string") return inWords(asString(text) || textsOf(content).join("\n"));
  // Most clients send a text file as bytes too. In words it can be searched and recalled.
  const decoded = textType && Buffer.from(bytes, "base64");
  return decoded && isUtf8(decoded) ? inWords(decoded.toString()) : { text: bytes, mediaType, binary: true };
}

export function readMedia(block: JsonObject): Media | undefined {
  const { searchResult, guardContent } = block;
  if (isObject(searchResult)) {
    const text = [asString(searchResult.title), asString(searchResult.source), ...textsOf(searchResult.content)].join(
      "\n",
    );
    return { text, mediaType: "text/plain", binary: false, plain: true, fixed: isCited(searchResult) };
  }
  const holder = asObject(guardContent ?? block);
  const kind = KINDS.find((name) => isObject(holder[name]));
  return kind ? { ...readSource(kind, asObject(holder[kind])), fixed: isCited(asObject(holder[kind])) } : undefined;
}

/** The media that a model takes in a tool's result. The models that take none refuse a result's `status` too. */
export function resultMediaFor(model: string): RegExp | undefined {
  if (model.includes("claude")) return IMAGES_AND_PDF;
  return model.includes("amazon.nova") ? IMAGES : undefined;
}

/** The block that shows what a recall found, where the model takes it. */
export function toMediaBlocks({ id, media }: Answer, model: string): JsonObject[] {
  if (!media || !resultMediaFor(model)?.test(media.mediaType)) return [];
  const [kind, format] = media.mediaType.split("/");
  const file = { format, source: { bytes: media.data } };
  // No two documents of a request may have one name, and a name takes few signs.
  return [
    kind === "image" ? { image: file } : { document: { ...file, name: `recalled-${id.replace(/[^a-z\d]/gi, "-")}` } },
  ];
}
