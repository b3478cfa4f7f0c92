import { chainNode } from "../core/transcript/measure.ts";
import { messagesOfTurn, originalsIn, type Transcript } from "../core/transcript/transcript.ts";
import { makeTurnKey } from "../core/transcript/turn-key.ts";
import type { Store, StoredState } from "../store/store.ts";
import type { Placement } from "./reach/placement.ts";

// Some clients rewrite old messages on every call: they blank results, keep a clock in the first message, slide a window
// or move a note along. The nodes of such a request are not known, so it is matched to an earlier request of its own
// session by its recent replies. Its new messages are then grafted onto that one's nodes, so the cut and the stored
// history carry on.

const TURNS_TRIED = 3;

export interface Graft {
  /** The node of each message in the session's stored history. Before the graft they are the request's own, and are not stored. */
  nodes: string[];
  /** Set where the request is stored under its own nodes all the same: how many of those the session holds. */
  heldInPlace?: number;
  /** How far the older messages have moved, where the newest reply does not show it. */
  shift?: number;
  /** The hashes of texts before the graft that the session does not hold, such as a new time. */
  unheld: Set<string>;
  /** The fewest prompt tokens that missed the cache in one of the session's last calls, as the provider reported. */
  uncachedTokens?: number;
}

/** Takes what a look-up by the request's own nodes found, and looks further where the client may have rewritten them. */
export async function followRewrites(
  store: Store,
  options: { transcript: Transcript; placement: Placement; user?: string; stored: StoredState },
): Promise<{ stored: StoredState; graft?: Graft }> {
  const { transcript, placement, user, stored } = options;
  const { storedId: sessionId, fit } = placement;
  const { messages, newestTurn, turnStarts } = transcript;
  // A record that another session left on this path may be further on than this one's own, and has none of its cut.
  const known = Math.min(stored.ancestor?.index ?? -1, stored.held - 1);
  const unknownTurns = Array.from({ length: TURNS_TRIED }, (_, back) => newestTurn - 1 - back).filter(
    (turn) => turn > 0 && (turnStarts[turn] ?? -1) > known,
  );
  if (!unknownTurns.length || !stored.sessionHead) return { stored };
  const keys = unknownTurns.map((turn) => makeTurnKey(transcript, turn));
  const match = await store.findTurn({ keys, sessionId });
  // A note among the last turns changes their keys, but the session's trail still shows where the request goes on.
  const byTrail = !match?.key && fit?.step === "goes on" ? fit : undefined;
  const turn = byTrail ? newestTurn - byTrail.newTurns : unknownTurns[keys.indexOf(match?.key ?? "")];
  const reply = turn && messagesOfTurn(transcript, turn).findLast(({ role }) => role === "assistant");
  if (!match || !reply) return { stored };

  const nodes = graftNodes(transcript, reply.index, match.replyNode);
  const found = await store.findStoredState({ sessionId, user, nodes });
  if ((found.ancestor?.index ?? -1) < reply.index) return { stored };
  const earlier = originalsIn(messages.slice(0, reply.index)).map(({ hash }) => hash);
  const unchanged = found.ancestor?.record.sent?.node === reply.node;
  // A graft would keep in the stored history what the client has taken out of it.
  const isInPlace = (byTrail || fit?.editedInside) && stored.held > (turnStarts[1] ?? 0);
  const unstored = { cut: found.unstored?.cut, rounds: stored.unstored?.rounds ?? [] };
  return {
    stored: { ...stored, ...found, rounds: stored.rounds, unstored, learntPoint: stored.learntPoint },
    graft: {
      nodes,
      heldInPlace: isInPlace ? stored.held : undefined,
      shift: byTrail?.shift,
      unheld: new Set(unchanged ? [] : await store.findUnheld(sessionId, earlier)),
      uncachedTokens: match.uncachedTokens,
    },
  };
}

/** The nodes that the messages would have if the one at `index` had this node. */
function graftNodes({ messages }: Transcript, index: number, node: string): string[] {
  const nodes = [...messages.slice(0, index).map((message) => message.node), node];
  for (const { role, source, originals } of messages.slice(index + 1)) {
    const hashes = originals.map(({ hash }) => hash);
    nodes.push(chainNode(nodes.at(-1) ?? "", { role, parts: source.parts, hashes }));
  }
  return nodes;
}
