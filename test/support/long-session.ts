import { Agent, EAGER } from "./agent.ts";
import { bash, output, prose, read } from "./payloads.ts";
import { scratchFile } from "./scratch-home.ts";

export const RULE = "Never push to the release branch without asking. Use tabs.";
export const LOG = output("build", 30_000, "the zanzibar tokens were rotated 数据库连接超时");
export const REPEATED = output("status", 400, "quokka");

/**
 * A stored session, "long", in which each text has a fate of its own. Turn 3 evicts the log, turn 8 compacts, and the
 * model searches and recalls in turns 9 to 11.
 */
export async function longSession(store = scratchFile()) {
  const agent = await Agent.start({
    store,
    sessionId: "long",
    opening: RULE,
    config: { compression: { early: false }, eviction: { ...EAGER, keep_files_turns: 0 } },
  });
  agent.fields = { tools: agent.lean.tools("anthropic"), system: "You are careful with xylophones." };
  await agent.turn({ text: prose("plan", 3), calls: [bash("make build", LOG), bash("git status", REPEATED)] });
  await agent.turn({ calls: [read("/app/src/auth.ts", output("auth", 1000))] });
  await agent.turn({ calls: [bash("cat src/auth.ts", output("auth again", 1000))] });
  await agent.work(4, { text: prose("notes", 250) });
  await agent.compress();
  const handle = (await agent.lean.search({ query: "zanzibar" }))[0].handle;
  const lookUp = async (name, input) => {
    const { text: result, isError } = await agent.tool(name, input);
    return { tool: name, input, result, isError };
  };
  agent.reply({
    calls: [await lookUp("session_search", { query: "zanzibar" }), await lookUp("session_recall", { handle })],
  });
  await agent.turn({ calls: [await lookUp("session_search", { query: "unobtainium" })] });
  await agent.turn({
    calls: [
      await lookUp("session_search", { query: "src/absent.ts" }),
      await lookUp("session_recall", { handle: "r_000000000000" }),
      bash("git status --short", REPEATED),
    ],
  });
  const view = await agent.send();
  await agent.lean.observe(view, { usage: { input_tokens: view.stats.tokensAfter * 1.4 } });
  await agent.reply({ text: "Done." }).say("Thanks.").send();
  return { agent, store, handle };
}
