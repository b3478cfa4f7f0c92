import type { Store } from "../store/store.ts";
import { hashPrefixOf } from "../transcript/hash.ts";
import { describeMedia } from "../transcript/media.ts";
import { LeantailError } from "../util/errors.ts";
import { boundaryAt, oneLine } from "../util/text.ts";
import { checkString, checkWhole } from "./check.ts";
import { type Provenance, provenanceOf } from "./search.ts";

const PAGE_LENGTH = 20_000;

export interface RecallOptions {
  handle: string;
  /** In characters, as a JavaScript string counts them. */
  offset?: number;
  limit?: number;
}

export interface RecalledMedia {
  mediaType: string;
  /** Base64. */
  data: string;
}

export interface RecallPage extends Provenance {
  /** The exact original from `offset` on. For media, a description. */
  text: string;
  offset: number;
  /** Where the next page starts. Unset on the last. */
  nextOffset?: number;
  /** The length of the whole text. */
  length: number;
  media?: RecalledMedia;
}

export async function recall(
  store: Store,
  { handle, offset = 0, limit = PAGE_LENGTH }: RecallOptions,
): Promise<RecallPage> {
  checkString("handle", handle);
  checkWhole("offset", offset, 0);
  checkWhole("limit", limit, 1);
  const prefix = hashPrefixOf(handle);
  const original = prefix && (await store.findOriginal(prefix));
  if (!original) throw new LeantailError("not_found", `nothing is stored under the handle "${oneLine(handle, 40)}"`);

  const { text, mediaType } = original;
  if (mediaType) {
    const description = describeMedia({ text, mediaType, binary: true });
    return {
      ...provenanceOf(original),
      text: description,
      offset: 0,
      length: description.length,
      media: { mediaType, data: text },
    };
  }
  const start = boundaryAt(text, offset);
  let end = boundaryAt(text, start + limit);
  // A limit of one must still get past a surrogate pair.
  if (end === start) end = Math.min(text.length, start + 2);
  const page = { text: text.slice(start, end), offset: start, length: text.length };
  return { ...provenanceOf(original), ...page, ...(end < text.length && { nextOffset: end }) };
}
