import type { Agent } from "./agent.ts";
import { claude } from "./claude/launch.ts";
import { codex } from "./codex/launch.ts";
import { gemini } from "./gemini/launch.ts";
import { openclaw } from "./openclaw/launch.ts";
import { opencode } from "./opencode/launch.ts";
import { pi } from "./pi/launch.ts";

/** The agents that `leantail run` supports, keyed by the command that starts each. */
export const AGENTS = { claude, codex, opencode, pi, openclaw, gemini } satisfies Record<string, Agent>;
export type AgentName = keyof typeof AGENTS;

export const isAgentName = (name: string): name is AgentName => Object.hasOwn(AGENTS, name);
