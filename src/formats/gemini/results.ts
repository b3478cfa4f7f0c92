import { toPlainNumber } from "../../base/exact-json.ts";
import { asObject, asString, isObject, type JsonObject, omit, stableStringify } from "../../base/json.ts";
import type { Media, Part, PartEdit } from "../../core/transcript/message.ts";
import { editedText } from "../shared/content.ts";
import { field, partsOf } from "./fields.ts";

// A `functionResponse` has an object as its `response`, and any media in `parts`, to which that object may point.

/** What a result can hold beside its text. */
export const RESULT_MEDIA = /^(image\/(png|jpeg|webp)|application\/pdf)$/;

const mediaIn = (part: unknown) => field(part, "inlineData") ?? field(part, "fileData");
const isFailure = ({ error }: JsonObject) => Boolean(toPlainNumber(error));

export function readMedia(part: unknown): Media | undefined {
  const media = mediaIn(part);
  if (!isObject(media)) return undefined;
  const mediaType = asString(field(media, "mimeType")) || "file";
  return { text: asString(media.data ?? field(media, "fileUri")), mediaType, binary: media.data !== undefined };
}

/** The key of a response that is one text and nothing else, as most are. */
function loneTextKey(response: JsonObject): string | undefined {
  const [key = "", ...others] = Object.keys(response);
  return !others.length && key !== "$ref" && typeof response[key] === "string" ? key : undefined;
}

export function readResult(result: JsonObject, block: number): Part[] {
  const response = asObject(result.response);
  const key = loneTextKey(response);
  const text = key === undefined ? stableStringify(result.response ?? {}) : asString(response[key]);
  const media = partsOf(result).flatMap((part, item): Part[] => {
    const read = readMedia(part);
    return read ? [{ kind: "media", ...read, block, item }] : [];
  });
  return [{ kind: "result", id: asString(result.id), isError: isFailure(response), block, text }, ...media];
}

/** A pointer to media that is gone would be refused, so the media's name takes its place. */
function withoutPointers(value: unknown, names: unknown[]): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutPointers(item, names));
  if (!isObject(value)) return value;
  if (value.$ref && names.includes(value.$ref)) return value.$ref;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, withoutPointers(child, names)]));
}

function editResponse(response: JsonObject, { replace, append }: Omit<PartEdit, "part">): JsonObject {
  const key = loneTextKey(response);
  if (key !== undefined) return { [key]: editedText(asString(response[key]), { replace, append }) };
  if (replace !== undefined) return { [isFailure(response) ? "error" : "output"]: editedText("", { replace, append }) };
  // The tool's own object may have any key, so the notice goes beside it.
  return append ? { [isFailure(response) ? "error" : "output"]: response, notice: append } : response;
}

/** Applies the edits of one result. Its `parts` take no text, so the placeholders of its media go in its response. */
export function editResult(result: JsonObject, edits: PartEdit[]): JsonObject {
  const own = edits.find(({ part }) => part.kind === "result");
  const ofMedia = edits.filter(({ part }) => part.kind === "media");
  const append = [own?.append, ...ofMedia.map(({ replace }) => replace)].filter(Boolean).join("\n");
  const edited = (response: unknown) => editResponse(asObject(response), { replace: own?.replace, append });
  if (!ofMedia.length) return { ...result, response: edited(result.response) };

  const leaves = (_: unknown, item: number) => ofMedia.some(({ part }) => part.kind === "media" && part.item === item);
  const names = partsOf(result)
    .filter(leaves)
    .map((part) => field(mediaIn(part), "displayName"));
  const parts = partsOf(result).filter((part, item) => !leaves(part, item));
  return {
    ...omit(result, ["parts"]),
    response: edited(withoutPointers(result.response, names)),
    ...(parts.length > 0 && { parts }),
  };
}
