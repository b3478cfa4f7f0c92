import type * as z from "zod";
import type { JsonObject } from "../base/json.ts";
import { clamp } from "../base/lists.ts";
import type { Conversation, Rewrite, WireConversation } from "../core/transcript/message.ts";
import type { Composer } from "./composer.ts";
import type { Marker } from "./marker.ts";
import type { CloudName } from "./providers/clouds.ts";
import type { Rounds } from "./rounds.ts";
import type { usageSchema } from "./stored-schemas.ts";

/** `promptTokens` includes what was read from the cache and written to it. */
export type Usage = z.infer<typeof usageSchema>;

/** The same counts as numbers that a store can hold, whatever a server reported. */
export function wholeCounts(usage: Usage): Usage {
  const { promptTokens, cacheReadTokens, cacheWriteTokens, longWriteTokens, outputTokens, tier } = usage;
  const whole = (count: number, most = 2 ** 40) => clamp(Math.round(count), 0, most);
  const prompt = whole(promptTokens);
  const read = whole(cacheReadTokens, prompt);
  const written = whole(cacheWriteTokens, prompt - read);
  return {
    promptTokens: prompt,
    cacheReadTokens: read,
    cacheWriteTokens: written,
    ...(longWriteTokens !== undefined && { longWriteTokens: whole(longWriteTokens, written) }),
    outputTokens: whole(outputTokens),
    ...(tier && { tier }),
  };
}

export interface ToolDefinition {
  name: string;
  description: string;
  parameters: { type: "object"; properties: Record<string, JsonObject>; required: string[] };
}

/** All that the engine knows of one shape of messages. */
export interface Codec {
  /** The request's key that holds the history. */
  historyKey: string;
  /** The fields beside the history that are stored: those that hold the system prompt, and settings that are not plain numbers or flags. */
  storedFields: { prompt: string[]; settings: string[] };
  /** Set where the request can hold more than may be stored. The envelope is taken from what this gives. */
  toStorable?(request: JsonObject): JsonObject;
  /** Set where a cache mark is a block of its own. It gives a message without those. */
  withoutMarkBlocks?(item: unknown): unknown;
  /** Set where a request may be valid with no list of messages. */
  needsNoList?(request: JsonObject): boolean;
  read(request: JsonObject): WireConversation;
  /** A copy of the request with the rewrite applied. It shares every object that it does not change. */
  write(request: JsonObject, conversation: Conversation, rewrite: Rewrite): JsonObject;
  /** Unset where the format has no cache marks. */
  marker?: Marker;
  readUsage(usage: JsonObject): Usage;
  /** Whether the usage adds up several rounds of the provider's own tools, and so is not the size of the prompt. */
  sumsRounds?(usage: JsonObject): boolean;
}

/** The codec of a format that providers speak, which the proxy also meets replies in. */
export interface WireCodec<Tool = unknown> extends Codec {
  defineTool(tool: ToolDefinition): Tool;
  endpoint: Endpoint;
  replies: Replies;
  rounds: Rounds;
  composer: Composer;
}

/** A provider's refusal that another view could mend. A figure is set where the error names it, and `isGuess` where nothing proves its kind. */
export type KnownRefusal = { isGuess?: boolean } & (
  | { of: "thinking" }
  | { of: "missing thinking" }
  | { of: "marks" }
  | { of: "length"; window?: number; promptTokens?: number; countsOutput?: boolean; figures?: number[] }
  | { of: "bytes"; most?: number }
  | { of: "images"; most?: number }
  | { of: "image"; bytes?: number; side?: number }
);

/** One of `unknown` kind says that the request is invalid, and not why. It has the numbers in it, and what it speaks of. */
export type Refusal = KnownRefusal | { of: "unknown"; figures: number[]; pointsTo?: "output" | "thinking" | "message" };

/** The binary frames in which a route streams its events. */
export interface Frames {
  split(body: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array>;
  /** Undefined for a frame that holds no event. It throws on one that is damaged. */
  read(frame: Uint8Array): JsonObject | undefined;
  write(event: JsonObject): Uint8Array;
}

export interface Framing {
  contentType: string;
  load(): Promise<Frames>;
}

export interface EndpointRoute {
  /** Matched against a path without its query. A group named `model` is the model of a body that names none. */
  path: RegExp;
  /** What the query must match too. Without that the request passes through. */
  query?: RegExp;
  /** Set where an earlier format has the same path. A body that starts so is this one's. */
  bodyStart?: RegExp;
  /** A `side` route takes a history and gives no reply to it, as a token count does. */
  kind: "turn" | "side";
  /** Set where the route, and not the body, says whether the reply is a stream. */
  streams?: boolean;
  /** Unset where a stream is one of server-sent events. */
  framing?: Framing;
  /** Set where only this cloud has the route. */
  cloud?: CloudName;
  /** Set where its clients need more than the format's usual error body. */
  errorBody?(usual: JsonObject): JsonObject;
  /** Set where the request may stand inside the body. */
  wrapper?: {
    /** The request in it. A body that gives no valid request goes on as it came. */
    open(body: JsonObject, parse: (bytes: Uint8Array) => JsonObject): JsonObject;
    /** The body with a view in the request's place. */
    close(body: JsonObject, view: JsonObject): JsonObject;
  };
}

/** Where a format is served, and how its servers are asked. */
export interface Endpoint {
  /** Matched against a path in this order. */
  routes: EndpointRoute[];
  /** Whether a request on any other route, such as a list of models, is meant for this provider. `path` has its query. */
  recognises?(path: string, headers: Headers): boolean;
  /** The base URL and the path that a request goes to where no upstream is set. */
  defaultUpstream(path: string, headers: Headers): { base: string; path: string };
  /** Unset where each route says so. */
  asksForStream?(request: JsonObject): boolean;
  readRefusal(error: string, status?: number): Refusal | undefined;
  /** A request that renews the cache of this one and writes no reply. Undefined where the format has none for it. */
  toPing?(request: JsonObject): JsonObject | undefined;
}

/** A reply that leantail gives in the provider's place. */
export interface OwnReply {
  id: string;
  model: string;
  text: string;
  /** In seconds since 1970. */
  created: number;
  promptTokens: number;
  outputTokens: number;
}

/** How a format's replies are read and written. */
export interface Replies {
  /** The usage in a whole reply, or in one event of a stream. */
  usageIn(value: JsonObject): unknown;
  /** The model that a whole reply or an event names. Unset where no cloud hides this format's models. */
  modelIn?(value: JsonObject): unknown;
  /** The text of a whole reply, and why it stopped. */
  answerIn(reply: JsonObject): { text: string; stop: unknown };
  /** Set where a stream can open with events that promise nothing, and only then refuse the request. */
  opening?: {
    includes(event: JsonObject): boolean;
    errorIn(event: JsonObject): unknown;
    /** The id of the whole reply, in an event that has it. */
    idIn(event: JsonObject): string;
    withId(event: JsonObject, id: string): JsonObject;
  };
  /** Whether an event says that the reply has failed. */
  isFailure(event: JsonObject): boolean;
  whole(reply: OwnReply): JsonObject;
  /** The text of a stream of server-sent events. */
  streamed(reply: OwnReply): string;
  /** The text of one event, and of one that only keeps a stream alive. */
  event(data: JsonObject): string;
  ping: string;
  errorBody(error: { status: number; message: string }): JsonObject;
  /** An error body, as the event that ends a stream. */
  errorEvent(body: JsonObject): string;
}
