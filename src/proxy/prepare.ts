import { assemble, type Extras, type View, withoutStaleThinking } from "../engine.ts";
import { readRequest } from "../formats/index.ts";
import type { Lesson, Offer } from "../policy/record.ts";
import type { Past } from "../store/store.ts";
import { recallToolsAmong } from "../transcript/pointer.ts";
import { buildTranscript, type Transcript } from "../transcript/transcript.ts";
import { messageOf } from "../util/errors.ts";
import { parseExact } from "../util/exact-json.ts";
import { asObject, type JsonObject } from "../util/json.ts";
import { checkJson, LimitError } from "../util/limits.ts";
import { formatCount } from "../util/text.ts";
import { isSideRequest, sessionOf } from "./client-hints.ts";
import type { ProxyContext } from "./proxy.ts";
import type { Route } from "./route.ts";

/** A client's request to a model route, read. */
export interface ModelCall {
  proxy: ProxyContext;
  route: Route;
  request: Request;
  url: URL;
  /** What the client sent, as bytes and parsed, and the last node of that history. */
  bytes: Buffer;
  sent: JsonObject;
  parent: string;
  /** The same, with any hidden rounds and added tools. */
  body: JsonObject;
  transcript: Transcript;
  side: boolean;
  offer?: Offer;
  hidden?: boolean;
  /** What the store held of that history when the call came. */
  past?: Past;
}

/** What goes upstream. It has no view where the engine failed. */
export interface Prepared {
  body: JsonObject;
  view?: View<JsonObject>;
}

/** Undefined where the text is no request in the route's format. It is then for the provider to say what is wrong. */
export function readCall(
  given: Pick<ModelCall, "proxy" | "route" | "request" | "url" | "bytes">,
  text: string,
): ModelCall | undefined {
  const { route, request, proxy } = given;
  try {
    checkJson(text);
    const body = asObject(parseExact(text));
    const conversation = readRequest(route.format, body);
    const side = isSideRequest(route, request.headers, conversation) || Boolean(conversation.asksCompaction);
    const transcript = buildTranscript(conversation);
    return { ...given, sent: body, parent: transcript.messages.at(-1)?.node ?? "", body, transcript, side };
  } catch (error) {
    if (error instanceof LimitError) throw error;
    proxy.log(`passed on a body that is not a request in the ${route.format} format`);
    return undefined;
  }
}

export async function viewOf(call: ModelCall, asked: Pick<Extras, "compress" | "lesson">): Promise<View<JsonObject>> {
  const { proxy, route, request, body, transcript, side, offer, hidden } = call;
  const past = asked.lesson ? undefined : call.past;
  const view = await assemble(
    proxy.engine(),
    { format: route.format, request: body, sessionId: sessionOf(route, request.headers) },
    { ...asked, transcript, past, side, offer, hidden, run: route.run, signal: request.signal, offeredToolsOnly: true },
  );
  if (!side) proxy.metrics?.countView(view.stats);
  const { cut, reason, tokensUncut, tokensAfter } = view.stats;
  if (cut !== "none" && proxy.logCuts !== false)
    proxy.log(
      `${view.sessionId}: ${cut} (${reason}), ${formatCount(tokensUncut)} → ${formatCount(tokensAfter)} tokens`,
    );
  return view;
}

/** No fault of the engine fails the request. */
export async function prepare(call: ModelCall, lesson?: Lesson): Promise<Prepared> {
  const { proxy, route, request, body } = call;
  try {
    const view = await viewOf(call, { lesson });
    return { body: view.request, view };
  } catch (error) {
    request.signal.throwIfAborted();
    proxy.engine().warn(`${messageOf(error)}; the whole history goes out, less any stale thinking`);
  }
  try {
    // Unless the client has the recall tools, its reasoning may belong to hidden rounds that are now out of reach.
    const offer = call.offer ?? (recallToolsAmong(call.transcript.conversation.toolNames) ? {} : { prefix: "" });
    return {
      body: withoutStaleThinking(proxy.engine().config, { format: route.format, request: body }, { lesson, offer }),
    };
  } catch {
    return { body };
  }
}
