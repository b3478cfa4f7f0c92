import { RECALL_TOOL, SEARCH_TOOL } from "../../../core/transcript/tool-kinds.ts";
import type { ModelReply } from "../reply.ts";
import type { Piece } from "./events.ts";

/** Passes a reply on untouched, and reports each part of it that names a recall tool, before the client has that part. */
export async function* watchRecalls(
  { body, isStream }: ModelReply,
  report: (text: string) => void,
): AsyncGenerator<Piece> {
  for await (const piece of body) {
    const texts = isStream ? piece.events.map(({ raw }) => raw) : [Buffer.from(piece.bytes).toString()];
    for (const text of texts) if (text.includes(SEARCH_TOOL) || text.includes(RECALL_TOOL)) report(text);
    yield piece;
  }
}
