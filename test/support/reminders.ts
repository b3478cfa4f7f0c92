import { bash, output } from "./payloads.ts";

/** Facts that only a tool printed, each with a question that it answers. */
export const FACTS = [
  ["The zanzibar staging database listens on port 6543.", "Which port does the zanzibar staging database listen on?"],
  ["The marmalade invoice archive moved to shelf 88.", "To which shelf was the marmalade invoice archive moved?"],
  ["The timbuktu backup volume expires in November.", "When does the timbuktu backup volume expire?"],
].map(([fact, question]) => ({ fact, question }));

/** A call whose result holds the fact where no placeholder shows it. */
export const burying = ({ fact }, index = 0) => bash(`show notes ${index}`, output(`notes ${index}`, 1500, fact));

/** Has an agent meet the facts, and work on until they have left the view. */
export async function buryFacts(agent, reply = {}) {
  for (const [index, one] of FACTS.entries()) await agent.turn({ ...reply, calls: [burying(one, index)] });
  await agent.pad(12, reply).compress();
  return agent.reply({ ...reply, text: "That is done." });
}

export const blocksIn = ({ content, parts }) => parts ?? (typeof content === "string" ? [{ text: content }] : content);

/** The texts of the blocks that follow these words in their message, in any format. */
export function blocksAfter({ request }, words) {
  const isSaid = (block) => block.text?.includes(words);
  const message = (request.messages ?? request.input ?? request.contents).findLast(
    (item) => item.role === "user" && blocksIn(item).some(isSaid),
  );
  const blocks = message ? blocksIn(message) : [];
  return blocks.slice(blocks.findIndex(isSaid) + 1).map(({ text }) => text);
}
