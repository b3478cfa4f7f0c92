import { unescape as unescapeQuery } from "node:querystring";
import type { EndpointRoute } from "../../formats/codec.ts";
import { FORMATS, type Format, USUAL_FORMAT, wireCodecFor } from "../../formats/index.ts";
import { CLOUD_NAMES, type CloudName } from "../../formats/providers/clouds.ts";
import type { ClientRequest } from "./upstream.ts";

export interface Route extends Pick<EndpointRoute, "streams" | "framing" | "errorBody"> {
  /** The format that it speaks, which also says whose route it is. */
  format: Format;
  /** A model call is a `turn`. Token counting and native compaction are on the `side`. The rest is `other`. */
  kind: "turn" | "side" | "other";
  /** The path and query, less leantail's own prefix. */
  path: string;
  /** The model and the cloud, where the path names them. */
  model?: string;
  cloud?: CloudName;
  /** What an agent shows to have its request signed. */
  secret?: string;
  run?: string;
  /** The agent, or its profile, for which `leantail install` wrote this URL. */
  agent?: string;
  /** The secret that it put there. */
  pass?: string;
  /** The label of a client that cannot send one in a header. */
  session?: string;
  /** The name under which the proxy knows one of the agent's own base URLs. */
  via?: string;
}

/** What the conversations of installed agents are followed under, as those of a run are under its id. */
export const INSTALLED = "installed";

export const followedUnder = ({ run, agent }: Route): string | undefined => run ?? (agent && INSTALLED);

export const RUN_ID = "[\\w-]{16,64}";

/** For a client that takes a base URL and no headers. */
export const TOKEN_PREFIX = /^\/t\/(lt_[^/]*)/;

const CALLER = `(?:/(?:r/(?<run>${RUN_ID})|installed/(?<agent>[a-z]+\\d*)(?:-(?<pass>\\w+))?)(?:/s/(?<session>[\\w-]+))?)`;
const CLOUD = `(?:/cloud/(?<cloud>${CLOUD_NAMES.join("|")})(?:/sign/(?<secret>\\w+))?)`;
const VIA = "(?:/via/(?<via>[^/]+))";
const PREFIXES = [`${CALLER}?${CLOUD}${VIA}?`, `${CALLER}(?:${VIA}|(?<openai>/openai))?`].map(
  (source) => new RegExp(`^${source}(?=/|$)`),
);
const BODY_START_BYTES = 200;
// Gateways and subscription logins have paths of their own, so a route is known by how its path ends.
const ROUTES = FORMATS.flatMap((format) => wireCodecFor(format).endpoint.routes.map((route) => ({ format, ...route })));

/** The route of an endpoint that a path and its query match, with the model that the path names. */
export function findEndpointRoute(pathAndQuery: string, among = ROUTES) {
  const [pathname = ""] = pathAndQuery.split("?", 1);
  const query = pathAndQuery.slice(pathname.length);
  const route = among.find((one) => one.path.test(pathname) && one.query?.test(query) !== false);
  const model = route?.path.exec(pathname)?.groups?.model;
  return route && { ...route, model: model && unescapeQuery(model) };
}

export const routesOf = (format: Format) => ROUTES.filter((route) => route.format === format);

/** Where formats share a path, the start of the body says which one a request speaks. */
export function routeForBody(route: Route, body: Uint8Array[]): Route {
  const start = Buffer.concat(body, BODY_START_BYTES).toString();
  const claiming = ROUTES.filter(({ bodyStart }) => bodyStart?.test(start));
  return { ...route, format: findEndpointRoute(route.path, claiming)?.format ?? route.format };
}

export function matchRoute({ url, method, headers }: Pick<ClientRequest, "url" | "method" | "headers">): Route {
  const { pathname: whole, search } = new URL(url);
  const pathname = whole.replace(TOKEN_PREFIX, "");
  const prefix = PREFIXES.map((pattern) => pattern.exec(pathname)).find(Boolean);
  const { run, agent, pass, session, cloud: named, secret, via, openai } = prefix?.groups ?? {};
  // With a ChatGPT login, opencode skips any base URL that has `/v1` in it, so `/openai` stands for that.
  const rest = (openai ? "/v1" : "") + pathname.slice(prefix?.[0].length);
  const { format, kind, model, cloud, streams, framing, errorBody } = findEndpointRoute(rest + search) ?? {};
  return {
    format:
      format ??
      FORMATS.find((name) => wireCodecFor(name).endpoint.recognises?.(rest + search, headers)) ??
      USUAL_FORMAT,
    kind: (method === "POST" && kind) || "other",
    path: rest + search,
    model,
    cloud: (named as CloudName | undefined) ?? cloud,
    secret,
    streams,
    framing,
    errorBody,
    run,
    agent,
    pass,
    session,
    via: via && unescapeQuery(via),
  };
}
