import { join } from "node:path";
import { asArray, asNumber, asObject, asObjects, asString, type JsonObject } from "../../base/json.ts";
import { sum } from "../../base/lists.ts";
import { wireCodecFor } from "../../formats/index.ts";
import { textsIn } from "../../formats/shared/content.ts";
import type { Agent, Where } from "../agent.ts";
import { recordChat } from "../logs/chat-messages.ts";
import type { LogReader, Place } from "../logs/recording.ts";

const FENCE = /```(?:bash|mswea_bash_command)\s{0,20}\n/g;

/**
 * Counts the commands that a reply ran without tool calls. The agent runs a fenced command only if it is the only one.
 */
function commandsIn({ role, content, tool_calls, extra }: JsonObject): number {
  if (role !== "assistant" || asArray(tool_calls).length) return 0;
  const { actions } = asObject(extra);
  return Array.isArray(actions) ? actions.length : Number(textsIn(content).join("").match(FENCE)?.length === 1);
}

const reader: LogReader = {
  matches: ([first = {}]) => "trajectory_format" in first,
  // Fenced commands and their output are kept as plain text, not made into tool calls, as that is what a proxy would
  // see.
  read([first = {}]) {
    const messages = asObjects(first.messages);
    const configured = asObject(asObject(asObject(first.info).config).model).model_name;
    const recording = recordChat(
      messages.map((message) => {
        const { model = configured, created, usage } = asObject(asObject(message.extra).response);
        return {
          message,
          at: asNumber(created) * 1000,
          model: asString(model),
          usage: wireCodecFor("openai-chat").readUsage(asObject(usage)),
        };
      }),
    );
    return { ...recording, toolCalls: recording.toolCalls + sum(messages, commandsIn) };
  },
};

function places({ env, home }: Where): Place[] {
  const settings =
    process.platform === "darwin"
      ? join(home, "Library/Application Support")
      : env.XDG_CONFIG_HOME || join(home, ".config");
  return [{ folder: env.MSWEA_GLOBAL_CONFIG_DIR || join(settings, "mini-swe-agent"), patterns: ["*.traj.json"] }];
}

export const miniSweAgent = { logs: { format: "mini-swe-agent", readers: [reader], places } } satisfies Agent;
