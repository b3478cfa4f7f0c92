import type { JsonObject } from "../base/json.ts";

interface OwnRequest {
  model: string;
  system?: string;
  /** In the format's own shapes. */
  tools: unknown[];
  items: unknown[];
  maxOutputTokens?: number;
  /** Asks for thinking, where the model is known to take that. */
  thinks?: boolean;
  /** For Messages and Chat Completions: how hard to think, and that no later request will read this one's cache. */
  effort?: string;
  isOneOff?: boolean;
}

/** Writes the requests that leantail makes for itself: in the live commands, and for a narrative. */
export interface Composer {
  /** `{model}` stands for the model, where the body does not name it. */
  path: string;
  /** The usual names of the variables that hold the key and the base URL. */
  variables: { key: string; baseUrl: string };
  headers(key: string): Record<string, string>;
  /** A message of the user's. A cache can end after its first text. */
  user(...texts: string[]): unknown;
  request(request: OwnRequest): JsonObject;
}
