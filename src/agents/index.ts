import type { Agent } from "./agent.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { gemini } from "./gemini.ts";
import { openclaw } from "./openclaw.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";

/** The agents that `leantail run` supports, keyed by the command that starts each. */
export const AGENTS = { claude, codex, opencode, pi, openclaw, gemini } satisfies Record<string, Agent>;
export type AgentName = keyof typeof AGENTS;

export const isAgentName = (name: string): name is AgentName => Object.hasOwn(AGENTS, name);
