import { remember } from "../core/transcript/notes.ts";
import { listNodes, type Transcript } from "../core/transcript/transcript.ts";
import type { Store } from "../store/store.ts";

/** What the store last said of a history: the times of its messages, up to this node. */
const lastRead = remember(() => ({ node: "", times: [] as number[] }));

/**
 * When the store first saw each message, if it has. It is asked only from the last node that it knew before. While that
 * keeps its time, nothing before it can have been forgotten.
 */
export async function readFirstSeen(store: Store, transcript: Transcript): Promise<(number | undefined)[]> {
  const [nodes, kept] = [listNodes(transcript.messages), lastRead(transcript.messages[0] ?? transcript)];
  const readFrom = async (start: number) => {
    const seen = await store.readFirstSeen(nodes.slice(start));
    return nodes.slice(start).map((node) => seen.get(node));
  };
  const known = kept.times;
  const start = nodes[known.length - 1] === kept.node ? known.length - 1 : 0;
  const rest = await readFrom(start);
  const times = !start ? rest : rest[0] === known[start] ? [...known.slice(0, start), ...rest] : await readFrom(0);
  const count = times.includes(undefined) ? times.indexOf(undefined) : times.length;
  Object.assign(kept, { node: nodes[count - 1] ?? "", times: times.slice(0, count) });
  return times;
}
