import { asArray, asNumber, asObject, asObjects, asString, isObject, type JsonObject } from "../../base/json.ts";
import { sum } from "../../base/lists.ts";
import type { Answer, Rounds } from "../rounds.ts";
import { blocksOf, isReasoning, isServerCall } from "./blocks.ts";
import { addBeforePoint, cachePointsIn } from "./cache-points.ts";
import { resultMediaFor, toMediaBlocks } from "./media.ts";
import { messageIn } from "./replies.ts";
import { nameOf, toolsOf } from "./settings.ts";
import { callsOurs, splicer } from "./splicer.ts";

const callsIn = (blocks: JsonObject[]) =>
  blocks.flatMap(({ toolUse }) => (isObject(toolUse) && !isServerCall(toolUse) ? [toolUse] : []));

const withToolList = (request: JsonObject, tools: unknown[]) => ({
  ...request,
  toolConfig: { ...asObject(request.toolConfig), tools },
});

function toResultBlock(answer: Answer, model: string): JsonObject {
  const content = [{ text: answer.text }, ...toMediaBlocks(answer, model)];
  const status = answer.isError && resultMediaFor(model) && { status: "error" };
  return { toolResult: { toolUseId: answer.id, content, ...status } };
}

export const converseRounds: Rounds = {
  withTools: (request, tools) => withToolList(request, addBeforePoint(toolsOf(request), tools)),
  roomIn({ toolConfig, outputConfig, messages }) {
    // A round after a reply that the client has begun would be a second reply in a row.
    if (asObject(asArray(messages).at(-1)).role === "assistant") return "none";
    return asObject(asObject(toolConfig).toolChoice).tool || asObject(outputConfig).textFormat ? "fixed" : "free";
  },
  // No choice forbids calls, and a history that has any needs a list of tools. So ours leave it, unless it has no other.
  withoutRecall(request, isOurs) {
    const others = toolsOf(request).filter((tool) => !isOurs(nameOf(tool)));
    return others.some(nameOf) ? withToolList(request, others) : request;
  },
  read(reply) {
    // Bedrock can send a blank text block, and refuses to take one back.
    const content = blocksOf(messageIn(reply)).filter(({ text }) => text === undefined || asString(text).trim());
    return {
      items: content.length ? [{ role: "assistant", content }] : [],
      calls: callsIn(content).map(({ toolUseId, name, input }) => ({
        id: asString(toolUseId),
        name: asString(name),
        input,
      })),
      cutShort: reply.stopReason !== "tool_use",
    };
  },
  withAnswers(answers, following, model) {
    if (!answers.length) return following;
    const next = asObject(following[0]);
    const [merged, rest] = next.role === "user" ? [next, following.slice(1)] : [{ role: "user" }, following];
    return [{ ...merged, content: [...answers.map((one) => toResultBlock(one, model)), ...blocksOf(merged)] }, ...rest];
  },
  fit(items, echo) {
    // A client that leaves reasoning out does so for the replies around this one too, and a chain of it may have no gap.
    const reasons = echo.flatMap(blocksOf).some(isReasoning);
    const fitted = asObjects(items).map((item) => ({
      ...item,
      content: blocksOf(item).filter((block) => reasons || !isReasoning(block)),
    }));
    const last = asObject(fitted.at(-1));
    // Where the last round said nothing, our results would stand next to the user's message.
    if (last.role !== "assistant" || blocksOf(last).every(isReasoning)) return echo;
    return fitted.with(-1, { ...last, content: [...blocksOf(last), ...echo.flatMap(cachePointsIn).slice(-1)] });
  },
  join(replies, isOurs) {
    const last = replies.at(-1) ?? {};
    const content = replies.flatMap((reply) => blocksOf(messageIn(reply))).filter((block) => !callsOurs(block, isOurs));
    const usage = asObject(last.usage);
    const earlier = sum(replies.slice(0, -1), (reply) => asNumber(asObject(reply.usage).outputTokens));
    return {
      ...last,
      output: { message: { ...messageIn(last), content } },
      stopReason: last.stopReason === "tool_use" && !callsIn(content).length ? "end_turn" : last.stopReason,
      usage: {
        ...usage,
        outputTokens: asNumber(usage.outputTokens) + earlier,
        totalTokens: asNumber(usage.totalTokens) + earlier,
      },
    };
  },
  splicer,
};
