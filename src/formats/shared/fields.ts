import type { JsonObject } from "../../base/json.ts";
import type { Codec } from "../codec.ts";

/** Gateways take each other's fields, so these formats share one list. Stored hashes cover the settings, so it cannot change. */
export const STORED_FIELDS: Codec["storedFields"] = {
  prompt: ["system", "instructions"],
  settings: ["model", "thinking", "reasoning", "reasoning_effort", "tool_choice"],
};

export const asksForStream = ({ stream }: JsonObject): boolean => stream === true;
