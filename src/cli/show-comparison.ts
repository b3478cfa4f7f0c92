import { describeComparison } from "../engine/compare/describe-comparison.ts";
import { readComparison } from "../engine/compare/read-comparison.ts";
import type { Engine } from "../engine/engine.ts";
import { print, printJson, table } from "./output.ts";

const HOW_TO_START =
  'No session has drawn a lot. After "leantail config set compare 0.2", a fifth of new sessions are only watched, to set beside the rest.';

export async function showComparison(engine: Engine, { since, json }: { since?: number; json?: boolean }) {
  const comparison = await readComparison(engine, since);
  if (json) return printJson(comparison);
  const told = describeComparison(comparison);
  print(...(told ? [told.lead, "", table([told.headings, ...told.rows], 2), "", ...told.notes] : [HOW_TO_START]));
}
