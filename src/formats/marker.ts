import type { MarkStyle } from "../base/config/model-terms.ts";
import type { JsonObject } from "../base/json.ts";
import type { Mark, MarkablePrompt, PromptBlock } from "../core/policy/plan-marks.ts";

/** A block of a view, with the keys that lead to it from the request. */
export interface PlacedBlock extends PromptBlock {
  path: (string | number)[];
}

/** How a format takes cache marks. It is given a view that is already written. */
export interface Marker {
  /** Undefined where the format has no words for this model's marks. */
  read(view: JsonObject, style: MarkStyle): MarkablePrompt<PlacedBlock> | undefined;
  /** A copy with these marks, which are in the order of the prompt. It shares every object that it does not change. */
  write(view: JsonObject, marks: Mark<PlacedBlock>[], style: MarkStyle): JsonObject;
}
