import type * as z from "zod";
import type { JsonObject } from "../base/json.ts";
import type { answerSchema } from "./stored-schemas.ts";

// A round is one reply of the provider. Where the proxy answers the model's calls itself, the client sees several as one.

export interface ModelToolCall {
  id: string;
  name: string;
  /** An object, or JSON. */
  input: unknown;
}

/** The proxy's result for one call. This shape is stored. */
export type Answer = z.infer<typeof answerSchema>;

export type IsOurs = (tool: unknown) => boolean;

/** Makes one stream of the streams of several rounds. */
export interface Splicer {
  /** What the client gets for this event. Until a call is hidden, that is the event itself. */
  feed(event: JsonObject): JsonObject[];
  /** The round's whole reply, or undefined where its stream never ended as it should. The next event starts a new round. */
  endRound(): JsonObject | undefined;
  /** The events that end the client's stream, in place of those that were held back. */
  finish(joined: JsonObject): JsonObject[];
}

/** All that hidden rounds need to know of one wire format. */
export interface Rounds {
  /** `tools` are in the format's own shape. */
  withTools(request: JsonObject, tools: unknown[]): JsonObject;
  /** Whether our tools can be added: freely, only to keep the tools that a conversation has, or not at all. */
  roomIn(request: JsonObject): "free" | "fixed" | "none";
  /** The request for a round in which the model cannot recall. */
  withoutRecall(request: JsonObject, isOurs: IsOurs): JsonObject;
  /** Set where the provider can hold a reply, and a later request can continue it by its id. */
  held?: {
    /** The request's field that names the reply before. */
    previousIdKey: string;
    /** The id under which the provider holds a reply to this request, if it does. */
    replyId(reply: JsonObject, request: JsonObject): string | undefined;
  };
  /** A reply as items of history, and its calls to tools that the provider does not run itself. */
  read(reply: JsonObject, request: JsonObject): { items: unknown[]; calls: ModelToolCall[]; cutShort: boolean };
  /** What follows a reply in the history, with these results added in a valid place. */
  withAnswers(answers: Answer[], following: unknown[], model: string): unknown[];
  /** Set where a client can continue an unfinished reply. A further round is a new prompt, which continues nothing. */
  withoutContinuation?(request: JsonObject): JsonObject;
  /** Set where calls may have no ids. It gives the same text for a reply and for any client's echo of it. */
  identify?(items: unknown[]): string;
  /** Stored items, fitted to how the client echoed the reply that they replace. `answers` are for the last of them. */
  fit?(items: unknown[], echo: unknown[], answers: Answer[]): unknown[];
  /** One reply for the client, without our calls. It has the last round's prompt size, and the output of all. */
  join(replies: JsonObject[], isOurs: IsOurs): JsonObject;
  splicer(isOurs: IsOurs): Splicer;
}
