import { refuse } from "../../base/errors.ts";
import { findTouching, isSameFile, type Pin, pinFile } from "../../core/policy/pins.ts";
import { pathsIn } from "../../core/transcript/activity.ts";
import { hashText } from "../../core/transcript/hash.ts";
import type { Store } from "../../store/store.ts";
import type { Archive } from "../engine.ts";
import { modelsReach } from "../reach/reach.ts";
import { recall } from "../recall/recall.ts";
import { placeNodes, readMessages, walk } from "../recall/stored-conversation.ts";

const HANDLE = /^r_[0-9a-f]{10,}$/;
/** One word with a slash or an extension in it. Anything else that names no file is a note. */
const PATH = /^(?!https?:)(?:\S*[/\\]\S*|[\w.-]*\.[a-z]\w{0,9})$/i;
/** Each compaction by the agent starts a new branch, so a file may have been read on an older one. */
const BRANCHES_TRIED = 8;

/** What the user means by `what`: a handle, a file that the agent has seen, or else a note. It never reads the disk. */
export async function resolvePin(archive: Archive, sessionId: string, what: string): Promise<Pin> {
  const { store } = archive;
  if (HANDLE.test(what)) {
    const reach = await modelsReach(store, [sessionId]);
    const { text, media } = await recall(archive, reach, { handle: what, limit: Number.MAX_SAFE_INTEGER });
    if (media) throw refuse(`${what} is media, and only text can be pinned`);
    // A span's text is no original's.
    const hash = hashText(text);
    return { what, kind: "handle", text, hashes: hash.startsWith(what.slice(2)) ? [hash] : [] };
  }
  const path = what.replace(/^@/, "");
  const file = /[./\\]|^\S+$/.test(path) && !path.includes("\n") ? await findFile(store, sessionId, path) : undefined;
  if (file) return file;
  if (PATH.test(path))
    throw refuse(`the agent has not read or written ${path} in this session, and leantail reads no file itself`);
  return { what, kind: "note", text: what, hashes: [] };
}

async function findFile(store: Store, sessionId: string, path: string): Promise<Pin | undefined> {
  const outline = await store.outline({ sessionId });
  if (!outline) return undefined;
  // Without a label, another branch may be a stranger's.
  const { head, label } = outline.session;
  const ends = placeNodes(outline).filter(({ node, next }) => node.hash === head || (!next && label !== undefined));
  const isHead = ({ node }: (typeof ends)[number]) => Number(node.hash === head);
  for (const end of ends.sort((a, b) => isHead(b) - isHead(a) || b.node.at - a.node.at).slice(0, BRANCHES_TRIED)) {
    const messages = await readMessages(store, outline, walk(end, "parent", Infinity));
    const calls = [...new Set(messages.flatMap(({ originals }) => originals.flatMap(({ call }) => call ?? [])))];
    // A sentence that only ends with a file's path is a note.
    const matches = (one: string) => isSameFile(one, path) && (!/\s/.test(path) || /\s/.test(one));
    const named = findTouching(calls, path).flatMap(pathsIn).filter(matches);
    const [longest] = named.sort((a, b) => b.length - a.length);
    if (!longest) continue;
    const other = named.find((one) => !isSameFile(one, longest));
    if (other) throw refuse(`${path} could be ${longest} or ${other}; give more of its path`);
    const pin = pinFile({ calls }, longest);
    if (pin) return pin;
  }
  return undefined;
}
