import { withoutMarks } from "../../base/config/without-marks.ts";
import { asNumber, asObject, asString, type JsonObject } from "../../base/json.ts";
import { assemble } from "../../engine/assemble.ts";
import type { Engine, View } from "../../engine/engine.ts";
import { observeUsage } from "../../engine/observe.ts";
import { appCaller } from "../../engine/reach/caller.ts";
import { namedReach } from "../../engine/reach/reach.ts";
import { runTool, toolsUnder } from "../../engine/recall/tools.ts";
import { wireCodecFor } from "../../formats/index.ts";

// What the Hermes plug-in can ask for.

/** What Hermes has told the plug-in about one agent. */
export interface Chat {
  session?: string;
  /** The folder of its profile. */
  home?: string;
  model?: string;
  contextLength?: number;
  hasTools?: boolean;
}

export interface Asked extends JsonObject {
  chat: Chat;
}

const FORMAT = "openai-chat";
/** Hermes has a `session_search` of its own, and would take a call to `session_recall` for a misspelling of it. */
const listTools = ({ config }: Engine) => toolsUnder(config, { prefix: "leantail_" });
/** After a long turn, Hermes has a second agent read the history under a session of its own. */
const REVIEW = "Review the conversation above";

async function view(engine: Engine, { chat, messages }: Asked) {
  const tools = chat.hasTools ? listTools(engine).map(wireCodecFor(FORMAT).defineTool) : undefined;
  const request = { model: chat.model, tools, messages };
  const lastSaid = [messages].flat().findLast((message) => asObject(message).role === "user");
  const side = asString(asObject(lastSaid).content).startsWith(REVIEW);
  const call = { format: FORMAT, request, caller: appCaller(chat.session), client: { agent: "hermes" } } as const;
  const kind = side ? "side" : "main";
  // Hermes sets its own cache marks on the view, as many as the provider allows.
  const unmarking = { ...engine, config: withoutMarks(engine.config) };
  const { view: whole } = await assemble(unmarking, { ...call, kind, wayIn: "framework", recallsTextOnly: true });
  const { request: sent, ...rest } = whole;
  return {
    messages: sent === request ? undefined : sent.messages,
    view: { ...rest, side },
    thresholdTokens: rest.stats.budgets.thresholdTokens,
  };
}

async function observe(engine: Engine, asked: Asked) {
  const { side, ...view } = asked.view as Omit<View<unknown>, "request"> & { side: boolean };
  const { prompt_tokens, completion_tokens, cache_read_tokens, cache_write_tokens } = asObject(asked.usage);
  const usage = {
    promptTokens: asNumber(prompt_tokens),
    cacheReadTokens: asNumber(cache_read_tokens),
    cacheWriteTokens: asNumber(cache_write_tokens),
    outputTokens: asNumber(completion_tokens),
  };
  await observeUsage(engine, { view, usage, side });
  return {};
}

export const METHODS: Record<
  string,
  (engine: Engine, asked: Asked, tell: (message: string) => void) => Promise<object>
> = {
  view,
  observe,
  tools: async (engine) => ({ tools: listTools(engine) }),
  async runTool(engine, { chat, name, input }) {
    const findReach = () => namedReach(engine.store, { names: chat.session ? [chat.session] : [] });
    const { text, media, isError } = await runTool(engine, findReach, { name: asString(name), input });
    return isError ? { error: text } : { output: media ? `${text}\n[Hermes takes only text from this tool.]` : text };
  },
  async compress({ store }, { chat, focus }, tell) {
    await store.flagCompress({ sessionId: chat.session ?? "", focus: asString(focus) || undefined });
    tell("the next call gets a compacted view. Hermes reports no change, as its own history stays whole");
    return {};
  },
};
