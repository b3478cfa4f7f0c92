import type { CompactionRule } from "../base/config/compaction-points.ts";
import { asObject, tryParse } from "../base/json.ts";
import { COMMON_HABITS, type Habits } from "./transcript/conventions.ts";

/** Something that a request's headers may say. */
export interface Sign {
  header: string;
  /** The keys that lead to the value, where the header holds JSON. */
  keys?: string[];
  /** The value that it must have, or a part of that. With neither, any value counts. */
  is?: string;
  includes?: string;
}

/** What is particular to one agent. */
export interface Traits extends Habits {
  /** The command that starts it. */
  name?: string;
  /** What only this agent sends. The user agent proves nothing, as some agents borrow another's. */
  recognisedBy?: Sign;
  label?: Sign;
  /** A sub-agent's own id, where it sends the label of the session that started it. */
  subLabel?: Sign;
  /** The label of that session, where a sub-agent has a label of its own. */
  parent?: Sign;
  /** Any one sign in a list shows a request to be of that kind. `side` is for titles and the like. */
  kinds?: Partial<Record<"main" | "subAgent" | "side" | "compaction", Sign[]>>;
  /** Says of a compaction that the user did not ask for it. */
  compactsUnasked?: Sign;
  /** It offers tools in every turn, so a request with none is a side request. */
  alwaysOffersTools?: boolean;
  /** Asks for the provider's longer window. */
  longContext?: Sign;
  compacts?: CompactionRule;
  /** The keys of an MCP call's `_meta` that hold the caller's label, and the id of the model's tool call. */
  mcpMeta?: { label?: string; callId?: string };
}

/** What any client may send. */
export const GENERIC_TRAITS: Traits = { ...COMMON_HABITS, label: { header: "session_id" } };

/** The value that a sign stands for. Undefined where the request does not show it. */
export function readSign(headers: Pick<Headers, "get">, sign: Sign | undefined): string | undefined {
  const text = sign && headers.get(sign.header);
  if (!sign || typeof text !== "string") return undefined;
  const value = sign.keys ? sign.keys.reduce((held, key) => asObject(held)[key], tryParse(text)) : text;
  return typeof value === "string" && value === (sign.is ?? value) && value.includes(sign.includes ?? "")
    ? value
    : undefined;
}
