import { asObject } from "../../base/json.ts";
import type { Endpoint, EndpointRoute } from "../codec.ts";
import { vertexOrigin } from "../providers/vertex-origin.ts";
import { readRefusal } from "../shared/refusals.ts";
import { field, keyIn } from "./fields.ts";

const NESTED = "generateContentRequest";

/** Beside Google's own models there are tuned ones, and Vertex's endpoints. */
const toMethod = (name: string) => new RegExp(`/(?:models|tunedModels|endpoints)/(?<model>[^/:]+):${name}$`);

/** The rest of Google's APIs, which passes through. Other servers have a `v1beta` too, so a version alone proves nothing. */
const OWN_PATHS = [
  /:\w*(Contents?|Tokens|[pP]redict\w*)(\?|$)/,
  /\/v1(beta1?|alpha)\/(models|tunedModels|files|cachedContents|interactions|publishers)\b/,
  /\/projects\/[^/]+\/locations\//,
  /[?&]key=AIza/,
];
/** With an API key, Vertex takes a path that names no project. */
const VERTEX_PATH = /^\/v1beta1\/|\/publishers\//;

/** To count a system prompt and tools too, the Gemini API takes a whole request inside the body. */
const wrapper: EndpointRoute["wrapper"] = {
  open: (body) => asObject(field(body, NESTED) ?? body),
  close: (body, view) => (field(body, NESTED) ? { ...body, [keyIn(body, NESTED)]: view } : view),
};

export const endpoint: Endpoint = {
  routes: [
    { path: toMethod("generateContent"), kind: "turn", streams: false },
    // Without this query the reply is one long JSON array, from which no recall call could be hidden.
    { path: toMethod("streamGenerateContent"), query: /[?&](\$|%24)?alt=sse\b/, kind: "turn", streams: true },
    { path: toMethod("countTokens"), kind: "side", streams: false, wrapper },
  ],
  recognises: (path, headers) => headers.has("x-goog-api-key") || OWN_PATHS.some((own) => own.test(path)),
  defaultUpstream: (path) => ({
    base:
      vertexOrigin(path) ??
      (VERTEX_PATH.test(path) ? "https://aiplatform.googleapis.com" : "https://generativelanguage.googleapis.com"),
    path,
  }),
  readRefusal,
};
