import { buildRequest } from "../../agents/logs/recording.ts";
import type { Asked } from "../../engine/handover/prepare-handover.ts";
import type { Store } from "../../store/store.ts";
import { type FoundSession, SETTLING_MS } from "../sessions-here.ts";

/** The log's history, unless the log has fallen behind: it alone has the last reply, and what went before the agent's own compactions. */
export function chooseHistory({ session, stored, logged }: FoundSession): Pick<Asked, "session" | "logged"> {
  if (!logged || logged.dump.session.updatedAt < session.updatedAt - SETTLING_MS) return { session };
  const { dump, log } = logged;
  return {
    session: { ...dump.session, id: session.id, updatedAt: session.updatedAt, controls: stored?.controls },
    logged: { request: buildRequest(log), times: log.times },
  };
}

/** Takes a session's log into the store, under the id that the session may have there already. */
export async function storeLog(store: Store, { stored, logged }: FoundSession): Promise<void> {
  if (!logged) return;
  const { dump } = logged;
  const [known] = stored
    ? await store.readFamily([stored.id]).then((all) => all.filter(({ id }) => id === stored.id))
    : [];
  // A session that has come through leantail only gains the log's text, so that its client's next request still fits it.
  if (stored && (known?.credential || !known?.trail))
    await store.restore({ ...dump, session: stored, trail: undefined });
  else await store.restore({ ...dump, session: { ...dump.session, id: stored?.id ?? dump.session.id } });
}
