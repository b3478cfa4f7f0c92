import { asArray, asObject, asObjects, asString, tryParse } from "../../base/json.ts";
import type { Agent } from "../agent.ts";
import { recordChat } from "../logs/chat-messages.ts";
import type { LogReader } from "../logs/recording.ts";

const reader: LogReader = {
  matches: ([first = {}]) => Array.isArray(first.trajectory) && Array.isArray(first.history),
  // Each step of `trajectory` repeats all that came before it, so only `history` is read.
  read([{ history, replay_config: config } = {}]) {
    const { agent } = asObject(typeof config === "string" ? tryParse(config) : config);
    const model = asString(asObject(asObject(agent).model).name);
    const messages = asObjects(history).map((message) => {
      // A demonstration is part of the prompt. It gets the user's role so that it is not counted as a model call.
      const role = message.is_demo ? "user" : message.role;
      return {
        message: { ...message, role, tool_call_id: asArray(message.tool_call_ids)[0] },
        at: 0,
        model,
      };
    });
    return recordChat(messages);
  },
};

export const sweAgent = {
  logs: {
    format: "swe-agent",
    readers: [reader],
    places: ({ env }) => [{ folder: env.SWE_AGENT_TRAJECTORY_DIR || "trajectories", patterns: ["**/*.traj"] }],
  },
} satisfies Agent;
