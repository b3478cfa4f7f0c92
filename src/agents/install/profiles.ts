import { homedir } from "node:os";
import { resolve } from "node:path";
import { findAgent } from "../index.ts";
import { agentOf, type Installation } from "../service/installation.ts";
import { isSameFile } from "./file-changes.ts";
import type { Place } from "./recipe.ts";

// An agent can have several sets of settings, such as one for each account. Each is a profile, with a record of its own.

export const profileAt = (agent: string, where: Place): string =>
  resolve(findAgent(agent)?.recipe?.profile(where) ?? "");

/** Those of the variables that say where an agent's settings are. */
export const pickVariables = (agent: string, { env }: Place): Record<string, string> =>
  Object.fromEntries(
    findAgent(agent)?.recipe?.variables.flatMap((name) => (env[name] ? [[name, env[name]]] : [])) ?? [],
  );

export const profilesOf = (installation: Installation | undefined, agent: string): string[] =>
  Object.keys(installation?.agents ?? {}).filter((id) => agentOf(id) === agent);

function pathOf({ agents }: Installation, id: string): string {
  const { profile, env = {} } = agents[id] ?? {};
  return profile ?? profileAt(agentOf(id), { env, home: homedir() });
}

/** The installed profile that the agent uses here. */
export const findProfile = (installation: Installation | undefined, agent: string, where: Place): string | undefined =>
  installation &&
  profilesOf(installation, agent).find((id) => isSameFile(pathOf(installation, id), profileAt(agent, where)));

export function newProfile(installation: Installation | undefined, agent: string, number = 1): string {
  const id = number > 1 ? agent + number : agent;
  return installation?.agents[id] ? newProfile(installation, agent, number + 1) : id;
}

/** The agent's name, and its path if that is not the usual one. */
export function describeProfile(installation: Installation, id: string): string {
  const [agent, path] = [agentOf(id), pathOf(installation, id)];
  return path === profileAt(agent, { env: {}, home: homedir() }) ? agent : `${agent} in ${path}`;
}
