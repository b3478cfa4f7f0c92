import { LRUCache } from "lru-cache";
import { pickAwsVariables, type Variables } from "../../serve/aws/variables.ts";
import type { AgentOnAws } from "../../serve/proxy/lend-aws.ts";

const IDLE_MS = 86_400_000;

export type SessionVariables = [session: string, variables: Variables][];

/**
 * One service serves the agents of every shell, and each shell can have its own AWS identity and region. So a session's
 * hooks report those before each prompt. They are held in memory alone.
 */
export function followAwsSessions(options: {
  key: string;
  inherited?: SessionVariables;
  /** For a session that has reported none. */
  otherwise(profile: string): Variables | undefined;
}): AgentOnAws & { list(): SessionVariables } {
  const sessions = new LRUCache<string, Variables>({ max: 1000, ttl: IDLE_MS, updateAgeOnGet: true });
  for (const [session, variables] of options.inherited ?? []) sessions.set(session, variables);
  return {
    key: options.key,
    variablesOf: (session, profile = "") => sessions.get(session) ?? options.otherwise(profile),
    onVariables: (session, variables) => void (session && sessions.set(session, pickAwsVariables(variables))),
    list: () => [...sessions.entries()],
  };
}
