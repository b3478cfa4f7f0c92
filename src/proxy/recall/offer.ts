import { leadingItems } from "../../formats/history.ts";
import { codecFor, readRequest } from "../../formats/index.ts";
import type { Offer } from "../../policy/record.ts";
import { TOOLS } from "../../recall/tools.ts";
import { type HiddenRounds, idOfRounds } from "../../store/rows.ts";
import { recallToolsAmong } from "../../transcript/pointer.ts";
import { buildTranscript, nameSession, withTools } from "../../transcript/transcript.ts";
import { messageOf } from "../../util/errors.ts";
import type { JsonObject } from "../../util/json.ts";
import { sessionOf } from "../client-hints.ts";
import type { ModelCall } from "../prepare.ts";
import { parentsOf, roundsBehind, withHiddenRounds } from "./hidden-rounds.ts";

export const toolsWith = (prefix: string) => TOOLS.map((tool) => ({ ...tool, name: prefix + tool.name }));

/** The call as the model must see it: with its hidden rounds, and with the recall tools where the client has none. */
export async function withRecall(call: ModelCall): Promise<ModelCall> {
  const { proxy, route } = call;
  const { config, warn } = proxy.engine();
  try {
    const whole = await withPast(call);
    const { transcript } = whole;
    if (transcript.conversation.held) return whole;
    // Unrelated conversations often open alike, so one with no reply yet inherits nothing.
    const before = transcript.newestTurn ? whole.past?.ancestor?.record : undefined;
    const offer = chooseOffer(call, before ? (before.offer ?? {}) : { off: !config.recall.inject });
    if (offer.prefix === undefined) return { ...whole, offer };
    const tools = toolsWith(offer.prefix);
    const { rounds, defineTool, historyKey } = codecFor(route.format);
    const body = rounds.withTools(whole.body, tools.map(defineTool));
    // They must read as they will in a hidden round, or the prompt would seem to have changed, and its cache to be cold.
    const leading = leadingItems(body[historyKey], transcript.conversation);
    const { system, tools: defined } = readRequest(route.format, { ...body, [historyKey]: leading });
    const toolNames = [...transcript.conversation.toolNames, ...tools.map(({ name }) => name)];
    return { ...whole, body, transcript: withTools(transcript, { system, tools: defined, toolNames }), offer };
  } catch (error) {
    warn(`${messageOf(error)}; requests go without the recall tools`);
    return call;
  }
}

/** The rounds change the history that is looked up. So those in memory are tried first, which nearly always saves a look. */
async function withPast(call: ModelCall): Promise<ModelCall> {
  const { proxy, route, request, body, transcript } = call;
  const { store } = proxy.engine();
  const sent = { format: route.format, body, transcript };
  const parents = parentsOf(sent).filter(Boolean);
  const look = async (rounds: HiddenRounds[]) => {
    const behind = roundsBehind(sent, rounds);
    const whole = withBody(call, withHiddenRounds(sent, behind));
    const { name: sessionId } = nameSession(whole.transcript, sessionOf(route, request.headers));
    const nodes = whole.transcript.messages.map(({ node }) => node);
    const past = await store.findPast({ sessionId, nodes, parents });
    const used = new Set(behind.map(({ hidden }) => idOfRounds(hidden)));
    const owed = past.unstored?.rounds.filter((one) => used.has(idOfRounds(one))) ?? [];
    return { ...whole, past: { ...past, unstored: { ...past.unstored, rounds: owed } } };
  };
  const guess = store.recentRounds(parents);
  const first = await look(guess);
  return first.past.rounds.length === guess.length ? first : look(first.past.rounds);
}

/** A conversation keeps what it began with, since a change of tools loses its cache and its thinking. */
function chooseOffer({ route, body, transcript }: ModelCall, before: Offer): Offer {
  const { toolNames } = transcript.conversation;
  if (before.off) return { off: true };
  // Under a run the agent has them over MCP, or its user has taken them away.
  if (route.run || !toolNames.length || recallToolsAmong(toolNames)) return {};
  const room = codecFor(route.format).rounds.roomIn(body);
  if (room === "none" || (room === "fixed" && before.prefix === undefined)) return {};
  let prefix = before.prefix ?? "";
  while (toolsWith(prefix).some(({ name }) => toolNames.includes(name))) prefix += "leantail_";
  return { prefix };
}

export function withBody(call: ModelCall, body: JsonObject): ModelCall {
  return body === call.body
    ? call
    : { ...call, body, past: undefined, transcript: buildTranscript(readRequest(call.route.format, body)) };
}
