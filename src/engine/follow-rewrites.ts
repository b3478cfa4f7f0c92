import type { Store, StoredState } from "../store/store.ts";
import { chainNode } from "../transcript/measure.ts";
import { messagesOfTurn, nameSession, originalsIn, type Transcript } from "../transcript/transcript.ts";
import { makeTurnKey } from "../transcript/turn-key.ts";

// Some clients rewrite old messages on every call: they blank results, keep a clock in the first message, or slide a
// window. No node of such a request is known, so it is matched to the request before it by its recent replies. Its new
// messages are then grafted onto that one's nodes. So the session, its cut and the stored history all carry on.

const TURNS_TRIED = 3;

export interface Graft {
  /** The node under which each message is stored. Before the graft they are the request's own, and are not stored. */
  nodes: string[];
  /** The hashes of texts before the graft that the session does not hold, such as a new time. */
  unheld: Set<string>;
  /** The fewest prompt tokens that missed the cache in one of the session's last calls, as the provider reported. */
  uncachedTokens?: number;
}

export interface Followed {
  /** `adopted` says that the name is not the one that the history itself would give. */
  session: { name: string; formerName?: string; adopted?: boolean };
  stored: StoredState;
  graft?: Graft;
}

/** Takes what a look-up by the request's own nodes found, and looks further where the client may have rewritten them. */
export async function followRewrites(
  store: Store,
  options: { transcript: Transcript; label?: string; stored: StoredState },
): Promise<Followed> {
  const { transcript, label, stored } = options;
  const { messages, newestTurn, turnStarts } = transcript;
  const own = nameSession(transcript, label);
  async function lookUpAs(name: string, nodes: string[]): Promise<Followed> {
    const found = await store.findStoredState({ sessionId: name, nodes });
    const unstored = { cut: found.unstored?.cut, rounds: stored.unstored?.rounds ?? [] };
    return {
      session: { name, adopted: name !== own.name },
      stored: { ...stored, ...found, rounds: stored.rounds, unstored, learntPoint: stored.learntPoint },
    };
  }

  const known = stored.ancestor?.index ?? -1;
  const unknownTurns = Array.from({ length: TURNS_TRIED }, (_, back) => newestTurn - 1 - back).filter((turn) =>
    turn ? (turnStarts[turn] ?? -1) > known : newestTurn === 1 && known < 0 && !label,
  );
  const tried = unknownTurns
    .map((turn) => ({ turn, ...makeTurnKey(transcript, turn) }))
    .filter(({ distinctive }) => label || distinctive);
  const match = tried.length
    ? await store.findTurn({ keys: tried.map(({ key }) => key), sessionId: label })
    : undefined;
  const turn = tried.find(({ key }) => key === match?.key)?.turn;
  // The first request had no reply to be named by, and its name now gives way.
  if (match && turn === 0) return { session: { ...own, formerName: match.sessionId }, stored };

  const reply = turn && messagesOfTurn(transcript, turn).findLast(({ role }) => role === "assistant");
  if (match && reply) {
    const nodes = graftNodes(transcript, reply.index, match.replyNode);
    const followed = await lookUpAs(match.sessionId, nodes);
    if ((followed.stored.ancestor?.index ?? -1) >= reply.index) {
      const earlier = originalsIn(messages.slice(0, reply.index)).map(({ hash }) => hash);
      const unchanged = followed.stored.ancestor?.record.sent?.node === reply.node;
      const unheld = new Set(unchanged ? [] : await store.findUnheld(match.sessionId, earlier));
      return { ...followed, graft: { nodes, unheld, uncachedTokens: match.uncachedTokens } };
    }
  }
  const adopted = label ? undefined : stored.ancestor?.record.session;
  if (!adopted || adopted === own.name) return { session: own, stored };
  return lookUpAs(
    adopted,
    messages.map(({ node }) => node),
  );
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
