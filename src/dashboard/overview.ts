import type { Config } from "../base/config/schema.ts";
import type { Controls } from "../core/policy/mode.ts";
import { addStats } from "../engine/stats/add-stats.ts";
import { rememberTallies, STRAYS } from "../engine/stats/tally-sessions.ts";
import type { Store } from "../store/store.ts";
import type { ListQuery, Overview } from "./model.ts";
import { selectSessions } from "./select-sessions.ts";

/** The bills of no session have no revision, so they are counted again this often. */
const STRAYS_MS = 30_000;

/** An open page asks every two seconds, so the figures of this many sessions are kept. */
const tallyIfChanged = rememberTallies(100_000);

export async function readOverview(context: { store: Store; config: Config }, query: ListQuery): Promise<Overview> {
  const listed = await context.store.sessions();
  const [strays, ...tallies] = await tallyIfChanged(context, [
    { id: STRAYS, version: `${listed.length} ${Math.floor(Date.now() / STRAYS_MS)}` },
    ...listed.map((session) => ({ ...session, version: `${session.createdAt} ${session.revision}` })),
  ]);
  const nameSource = (controls: Controls | undefined) => {
    const [link] = controls?.handover?.from ?? [];
    return (
      link && { id: link.id, title: listed.find((one) => one.id === link.id && one.createdAt < link.until)?.title }
    );
  };
  const all = listed.map(
    ({ id, title, model, agent, folder, updatedAt, revision, compressPending, controls }, index) => ({
      heading: {
        id,
        title,
        model,
        agent,
        project: folder,
        cameFrom: nameSource(controls),
        at: updatedAt,
        revision,
        compressPending,
      },
      stats: tallies[index]?.stats ?? addStats([]),
    }),
  );
  return selectSessions(all, context.config, query, strays.stats);
}
