import { CONVENTIONS } from "../../src/agents/traits.ts";
import { assemble } from "../../src/engine/assemble.ts";
import { prepareHandover } from "../../src/engine/handover/prepare-handover.ts";
import { engineFor } from "../../src/engine/library/share-engine.ts";
import { appCaller } from "../../src/engine/reach/caller.ts";
import { stringsIn } from "./payloads.ts";

/** The hand-over in a view, or in a request that the provider received. */
export const handoverIn = ({ request }) =>
  /<handover>[\s\S]*<\/handover>/.exec(stringsIn(request).find((text) => text.includes("<handover>")) ?? "")?.[0];

/** Sends a run's first request, with the hand-over of the session `from`. Undefined where the store has no such session. */
export async function beginWithHandover(options, { from, label, request }) {
  const engine = engineFor(options, CONVENTIONS);
  try {
    const session = (await engine.store.sessions()).find(({ id }) => id === from);
    if (!session) return undefined;
    const handover = await prepareHandover(engine, { session });
    const caller = { ...appCaller(label), run: crypto.randomUUID() };
    return (await assemble(engine, { format: "anthropic", request, caller, kind: "main", wayIn: "library", handover }))
      .view;
  } finally {
    await engine.close();
  }
}
