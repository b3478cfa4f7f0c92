import type { JsonObject } from "../base/json.ts";
import type { Decision } from "../core/policy/make-cut.ts";
import { planMarks } from "../core/policy/plan-marks.ts";
import { codecFor } from "../formats/index.ts";
import type { Reading } from "./read.ts";

/** A written view with leantail's cache marks. No later call continues a side request, so that gets none. */
export function markView({ call, kind, state }: Reading, decision: Decision, view: JsonObject): JsonObject {
  const [{ marker }, { marks: style }] = [codecFor(call.format), state.model];
  if (!marker || !style || kind === "side" || !decision.record.habits?.allowed) return view;
  const prompt = marker.read(view, style);
  const marks = prompt ? planMarks(state, decision, prompt) : [];
  return marks.length ? marker.write(view, marks, style) : view;
}
