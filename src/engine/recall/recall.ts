import { notFound } from "../../base/errors.ts";
import { boundaryAt, oneLine } from "../../base/text.ts";
import { parseHandle } from "../../core/transcript/hash.ts";
import { describeMedia } from "../../core/transcript/media.ts";
import type { Archive } from "../engine.ts";
import type { Reach } from "../reach/reach.ts";
import { checkString, checkWhole } from "./check.ts";
import { findNeighbours, type Neighbour } from "./neighbours.ts";
import { recallSpan } from "./recall-span.ts";
import { type Provenance, toProvenance } from "./search.ts";

const PAGE_LENGTH = 20_000;
export const NOTHING_STORED = "nothing is stored under the handle";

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
  /** The exact original from `offset` on. For media, a description, and for a span, its conversation. */
  text: string;
  offset: number;
  /** Where the next page starts. Unset on the last. */
  nextOffset?: number;
  /** The length of the whole text. */
  length: number;
  media?: RecalledMedia;
  /** On the first page of an original: its call or result, and the parts of the messages before and after it. */
  around?: Neighbour[];
}

/** A handle that is out of reach gets the same answer as one that names nothing. */
export async function recall(
  archive: Archive,
  reach: Reach,
  { handle, offset = 0, limit = PAGE_LENGTH }: RecallOptions,
): Promise<RecallPage> {
  checkString("handle", handle);
  checkWhole("offset", offset, 0);
  checkWhole("limit", limit, 1);
  const digits = parseHandle(handle);
  const original = digits && (await archive.store.findOriginal(digits, reach.sessionIds));
  if (!original || !reach.admits(original)) {
    const span = digits && (await recallSpan(archive, reach, digits));
    if (!span) throw notFound(`${NOTHING_STORED} "${oneLine(handle, 40)}"`);
    return { ...span, ...slicePage(span.text, offset, limit) };
  }
  const { text, mediaType } = original;
  const around = offset ? [] : await findNeighbours(archive.store, original);
  const about = { ...toProvenance(original), ...(around.length > 0 && { around }) };
  if (!mediaType) return { ...about, ...slicePage(text, offset, limit) };
  const description = describeMedia({ text, mediaType, binary: true });
  return { ...about, ...slicePage(description, 0, description.length), media: { mediaType, data: text } };
}

function slicePage(text: string, offset: number, limit: number) {
  const start = boundaryAt(text, offset);
  let end = boundaryAt(text, start + limit);
  // A character may take two code units. With a limit of 1 the page would then be empty, and paging would never end.
  if (end === start) end = Math.min(text.length, start + 2);
  const page = { text: text.slice(start, end), offset: start, length: text.length };
  return { ...page, ...(end < text.length && { nextOffset: end }) };
}
