import type { SessionDump } from "./rows.ts";
import { isIssuedId } from "./session-id.ts";

// Formats 1 and 2 told these things by the shape of an id. Each database's third migration reads the same shapes.

const CLAUDE_SUB_AGENT = /^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\//;

/** An export of any format, with its label and its parent stated. */
export function upgradeDump(dump: SessionDump): SessionDump {
  const { session, trail } = dump;
  if (trail || session.label !== undefined || isIssuedId(session.id)) return dump;
  return { ...dump, session: { ...session, label: session.id, parent: CLAUDE_SUB_AGENT.exec(session.id)?.[1] } };
}
