import type { Agent, Launcher } from "./agent.ts";
import { claude } from "./claude/index.ts";
import { codex } from "./codex/index.ts";
import { copilot } from "./copilot/index.ts";
import { gemini } from "./gemini/index.ts";
import { hermes } from "./hermes/index.ts";
import { miniSweAgent } from "./mini-swe-agent/index.ts";
import { openclaw } from "./openclaw/index.ts";
import { opencode } from "./opencode/index.ts";
import { pi } from "./pi/index.ts";
import { agentOf } from "./service/installation.ts";
import { sweAgent } from "./swe-agent/index.ts";

/**
 * Every agent, by the command that starts it. A log is read as that of the first here that recognises it, so an agent
 * that adds to another's format comes before it, and one that saves plain chat messages comes last.
 */
export const AGENTS = {
  claude,
  codex,
  opencode,
  openclaw,
  pi,
  gemini,
  copilot,
  mini: miniSweAgent,
  sweagent: sweAgent,
  hermes,
} satisfies Record<string, Agent>;

type Name = keyof typeof AGENTS;
type Having<Part> = { [One in Name]: (typeof AGENTS)[One] extends Part ? One : never }[Name];

/** An agent that `leantail run` can start, and one that `leantail install` can connect. */
export type AgentName = Having<Launcher>;
export type Installable = Having<Required<Pick<Agent, "recipe">>>;

const BY_NAME = new Map<string, Agent>(Object.entries(AGENTS));
/** By its name, or by that of one of its installed profiles. */
export const findAgent = (id: string): Agent | undefined => BY_NAME.get(agentOf(id));
export const isAgentName = (name: string): name is AgentName => Boolean(BY_NAME.get(name)?.plan);
export const isInstallable = (name: string): name is Installable => Boolean(BY_NAME.get(name)?.recipe);
export const needsService = (id: string): boolean => !findAgent(id)?.recipe?.needsNoService;

export const RUNNABLE = Object.keys(AGENTS).filter(isAgentName);
export const INSTALLABLE = Object.keys(AGENTS).filter(isInstallable);
/** The agent whose logs have this format. Undefined for a saved request. */
export const agentOfLog = (format: string): string | undefined =>
  [...BY_NAME].find(([, { logs }]) => logs.format === format)?.[0];
export const LOGS = Array.from(BY_NAME.values(), ({ logs }) => logs);
