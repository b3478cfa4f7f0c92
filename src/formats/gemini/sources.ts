import { asArray, asNumber, asObject, asObjects, isObject, type JsonObject } from "../../base/json.ts";

// A candidate says which of its words a source backs by their place in its own round. In a joined reply they stand further on.

export const SOURCE_FIELDS = ["groundingMetadata", "citationMetadata"];

/** What stands before a round in the joined reply. */
export interface Offsets {
  /** Bytes of spoken text. */
  bytes: number;
  chunks: number;
  /** Where each of the round's parts now is. Unset in a stream, whose text is counted as one part. */
  placeOf?(partIndex: number): number;
}

export const countChunks = ({ groundingMetadata }: JsonObject): number =>
  asArray(asObject(groundingMetadata).groundingChunks).length;

// Google leaves out an index that is zero.
const later = (range: JsonObject, bytes: number): JsonObject =>
  bytes
    ? { ...range, startIndex: asNumber(range.startIndex) + bytes, endIndex: asNumber(range.endIndex) + bytes }
    : range;

function moveSupport(support: JsonObject, { bytes, chunks, placeOf }: Offsets): JsonObject {
  const segment = asObject(support.segment);
  return {
    ...support,
    segment: placeOf ? { ...segment, partIndex: placeOf(asNumber(segment.partIndex)) } : later(segment, bytes),
    groundingChunkIndices: asArray(support.groundingChunkIndices).map((index) => asNumber(index) + chunks),
  };
}

/** The sources so far, followed by a candidate's, which point at the same words as they did in its round. */
export function addSources(sources: JsonObject, candidate: JsonObject, offsets: Offsets): JsonObject {
  const move = (key: string, list: unknown[]) => {
    if (key === "groundingSupports") return asObjects(list).map((support) => moveSupport(support, offsets));
    // Vertex has the first name, and the Gemini API the second.
    const areCitations = key === "citations" || key === "citationSources";
    return areCitations ? asObjects(list).map((citation) => later(citation, offsets.bytes)) : list;
  };
  const joined = { ...sources };
  for (const name of SOURCE_FIELDS.filter((one) => isObject(candidate[one]))) {
    const metadata = { ...asObject(sources[name]) };
    for (const [key, value] of Object.entries(asObject(candidate[name])))
      metadata[key] = Array.isArray(value) ? [...asArray(metadata[key]), ...move(key, value)] : value;
    joined[name] = metadata;
  }
  return joined;
}
