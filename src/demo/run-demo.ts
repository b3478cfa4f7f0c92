import type { Engine, View } from "../engine/engine.ts";
import { readRequest } from "../formats/index.ts";
import { search } from "../recall/search.ts";
import { describeProvenance } from "../recall/tools.ts";
import { type Replay, replay } from "../replay/replay.ts";
import type { JsonObject } from "../util/json.ts";
import { clip } from "../util/text.ts";
import { BURIED, scriptedSession } from "./scripted-session.ts";

export const DEMO_TURNS = 400;

export interface Demo extends Replay {
  scripted: true;
  lastPrompt: { before: number; after: number };
  placeholder: string;
  summaryExcerpt: string;
  buried: { fact: string; query: string; inView: boolean; found: string };
}

const textsIn = ({ format, request }: View<JsonObject>) =>
  readRequest(format, request).messages.flatMap(({ parts }) => parts.map(({ text }) => text));

/** Everything that it returns is read from the views and from a real search. */
export async function runDemo({
  engine,
  turns,
  onCall,
}: {
  engine: Engine;
  turns: number;
  onCall: () => void;
}): Promise<Demo> {
  const views: View<JsonObject>[] = [];
  const onView = (view: View<JsonObject>) => {
    views.push(view);
    onCall();
  };
  const report = await replay({
    recording: scriptedSession(turns),
    config: engine.config,
    through: { engine, onView },
  });
  const last = views.at(-1);
  if (!last) throw new Error("the demo needs at least one turn");
  const shown = textsIn(last);
  const evicted = views.filter(({ stats }) => stats.cut === "evict").flatMap(textsIn);
  const [hit] = await search(engine.store, { query: BURIED.query, sessionId: last.sessionId, limit: 1 });
  const line = hit?.snippet.split("\n").find((candidate) => candidate.includes(BURIED.fact));
  return {
    scripted: true,
    ...report,
    lastPrompt: { before: last.stats.tokensBefore, after: last.stats.tokensAfter },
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

function shortenSummary(summary: string): string {
  const [, words = "", work = ""] = summary.split("\n\n## ");
  const opening = (section: string, lines: number) =>
    `## ${section}`
      .split("\n")
      .slice(0, lines)
      .map((line) => clip(line, 170));
  return [...opening(words, 4), "…", ...opening(work, 5), "…"].join("\n");
}
