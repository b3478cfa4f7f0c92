import { CONVENTIONS } from "../../agents/traits.ts";
import { parseConfig } from "../../base/config/parse-config.ts";
import type { Config } from "../../base/config/schema.ts";
import { clip } from "../../base/text.ts";
import { sumLayers } from "../../core/policy/view-figures.ts";
import { storedView } from "../../engine/archive/stored-request.ts";
import { ownersReach } from "../../engine/reach/reach.ts";
import { search } from "../../engine/recall/search.ts";
import { describeProvenance } from "../../engine/recall/tools.ts";
import { readRequest } from "../../formats/index.ts";
import type { Store } from "../../store/store.ts";
import { type Played, replay } from "../replay/replay.ts";
import { BURIED, scriptedSession } from "./scripted-session.ts";

const DEMO_TURNS = 400;

/** The demo shows the defaults, whatever the user has set. */
export const DEMO_CONFIG = parseConfig({}).config;

/** Real agents compact by themselves, so the bill without leantail is that of one that does. */
export const DEMO_COMPACTS_AT = 160_000;
const client = { compacts: { windows: [{ usual: DEMO_COMPACTS_AT }], share: 1 } };

export const playDemo = (config: Config): Promise<Played> =>
  replay({ recording: { ...scriptedSession(DEMO_TURNS), client }, config });

/** Everything that it returns is read from the views and from a real search. */
export async function runDemo(store: Store) {
  const played = await playDemo(DEMO_CONFIG);
  const dump = played.dump();
  await store.restore(dump);
  const last = dump.views.at(-1);
  if (!last) throw new Error("the demo needs at least one turn");
  const { request } = await storedView({ store, conventions: CONVENTIONS }, last);
  const { messages } = readRequest(last.format, request());
  const shown = messages.flatMap(({ parts }) => parts.map(({ text }) => text));
  const evicted = dump.cuts.flatMap(({ edits }) => edits.map(({ text }) => text));
  const [hit] = await search(store, ownersReach(dump.session.id), { query: BURIED.query, limit: 1 });
  const line = hit?.snippet.split("\n").find((candidate) => candidate.includes(BURIED.fact));
  return {
    scripted: true,
    ...played.replay,
    lastPrompt: { before: sumLayers(last.entry.whole), after: sumLayers(last.entry.sent) },
    placeholder:
      evicted
        .find((text) => /^\[evicted: .* test_log .* exit 1/.test(text))
        ?.replace(/(?<=\nnames:.{80}\S*) .*/, " …") ?? "",
    summaryExcerpt: shortenSummary(shown[0] ?? ""),
    buried: {
      ...BURIED,
      inView: shown.some((text) => text.includes(BURIED.fact)),
      found: hit && line ? `[${describeProvenance(hit)} · session_recall ${hit.handle}]\n${line}` : "(not found)",
    },
  };
}

/** The first lines of its first two sections. */
function shortenSummary(summary: string): string {
  const sections = summary.split(/\n\n(?=## )/).slice(1, 3);
  return sections
    .flatMap((section) => [...section.split("\n", 4), "…"])
    .map((line) => clip(line, 170))
    .join("\n");
}
