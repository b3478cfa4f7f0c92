import { codecFor, readRequest } from "../../formats/index.ts";
import type { Offer } from "../../policy/record.ts";
import { TOOLS } from "../../recall/tools.ts";
import { recallToolsAmong } from "../../transcript/pointer.ts";
import { buildTranscript, withMoreTools } from "../../transcript/transcript.ts";
import { messageOf } from "../../util/errors.ts";
import type { JsonObject } from "../../util/json.ts";
import type { ModelCall } from "../prepare.ts";
import { withHeldAnswers, withHiddenRounds } from "./hidden-rounds.ts";

export const toolsWith = (prefix: string) => TOOLS.map((tool) => ({ ...tool, name: prefix + tool.name }));

/** The call as the model must see it: with its hidden rounds, and with the recall tools where the client has none. */
export async function withRecall(call: ModelCall): Promise<ModelCall> {
  const { proxy, route, body } = call;
  const { store, config } = proxy.engine();
  try {
    if (call.transcript.conversation.held)
      return withBody(call, await withHeldAnswers({ store, format: route.format, body }));
    const whole = withBody(
      call,
      await withHiddenRounds({ store, format: route.format, body, transcript: call.transcript }),
    );
    const { transcript } = whole;
    // Unrelated conversations often open alike, so one with no reply yet inherits nothing.
    const before = transcript.newestTurn
      ? await store.findRecord(transcript.messages.map(({ node }) => node))
      : undefined;
    const offer = chooseOffer(call, before ? (before.offer ?? {}) : { off: !config.recall.inject });
    if (offer.prefix === undefined) return { ...whole, offer };
    const tools = toolsWith(offer.prefix);
    const { rounds, defineTool } = codecFor(route.format);
    return {
      ...call,
      body: rounds.withTools(whole.body, tools.map(defineTool)),
      transcript: withMoreTools(transcript, tools),
      offer,
    };
  } catch (error) {
    proxy.log(`this request goes without the recall tools: ${messageOf(error)}`);
    return call;
  }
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
    : { ...call, body, transcript: buildTranscript(readRequest(call.route.format, body)) };
}
