import { asObjects, type JsonObject } from "../../base/json.ts";
import { type Layout, layOut } from "../../core/policy/layout.ts";
import { buildTranscript } from "../../core/transcript/build-transcript.ts";
import type { Transcript } from "../../core/transcript/transcript.ts";
import { joinEnvelope } from "../../formats/envelope.ts";
import { codecFor, type MessageFormat, readRequest } from "../../formats/index.ts";
import { CACHE_MARKS, nestedBlocks } from "../../formats/shared/content.ts";
import type { SentView } from "../../store/rows.ts";
import type { Store } from "../../store/store.ts";
import type { Archive } from "../engine.ts";
import { applyLayout } from "../render.ts";

/** The request that ended at a node, less the fields that an envelope leaves out. */
export async function storedRequest(
  store: Store,
  { format, frame, head }: { format: MessageFormat; frame: string; head: string },
): Promise<JsonObject> {
  const [[fields] = []] = await store.branch(frame);
  const messages = await store.branch(head);
  // A message is stored as it first came, with the cache mark that the client then moved on.
  const older = messages.slice(0, -1).flat();
  for (const marked of [...asObjects(older), ...nestedBlocks(older)]) for (const key of CACHE_MARKS) delete marked[key];
  const { withoutMarkBlocks = (item: unknown) => item } = codecFor(format);
  return joinEnvelope(format, fields, [...older.map(withoutMarkBlocks), ...(messages.at(-1) ?? [])]);
}

/** A view that was sent, written again from its transcript and its cut. */
export async function storedView(
  { store, conventions }: Archive,
  { format, frame, lastNode, cut: id, removedThinking }: Omit<SentView, "id" | "entry">,
): Promise<{ transcript: Transcript; layout: Layout; request(): JsonObject }> {
  const whole = await storedRequest(store, { format, frame, head: lastNode });
  const transcript = buildTranscript(readRequest(format, whole, conventions));
  const cut = id ? await store.readCut(id) : undefined;
  const layout = layOut(transcript, cut ?? { edits: [] }, removedThinking);
  return { transcript, layout, request: () => applyLayout(format, whole, transcript.conversation, layout) };
}
