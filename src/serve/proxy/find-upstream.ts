import type { Config, UpstreamName } from "../../base/config/schema.ts";
import { HttpError } from "../../base/errors.ts";
import { joinUrl } from "../../base/http.ts";
import { wireCodecFor } from "../../formats/index.ts";
import { CLOUDS } from "../../formats/providers/clouds.ts";
import { checkDefault, checkDestination } from "../relay/check-destination.ts";
import type { Route } from "../relay/route.ts";
import type { Lent } from "./lend-aws.ts";

/** Where a proxy's requests may go. */
export interface Destinations {
  config(): Config;
  /** Where every request goes, whatever the settings say. */
  upstream?: string;
  /** An agent's own base URLs, by name. A request picks among them, and can never name another host. */
  via?: { get(name: string): string | undefined };
  /** Where the agent that sent this would have called the provider itself. Such an upstream counts as set. */
  callsDirectly?(route: Route): UpstreamName[] | undefined;
  /** The base URL that an installed agent names in its request. Throws unless the request is shown to be that agent's. */
  readOwnUrl?(route: Route, headers: Headers): string | undefined;
}

export async function upstreamUrl(known: Destinations & Lent, route: Route, headers: Headers): Promise<URL> {
  const { path, via } = route;
  // What is signed here carries the user's credentials, so it goes only to a host that the proxy knew before.
  const own = via ? known.via?.get(via) : !known.signs && known.readOwnUrl?.(route, headers);
  if (via && !own) throw new HttpError(404, "this proxy has no upstream of that name");
  // The user has said that all of this client's requests go there, whatever they are.
  const named = own || known.upstream;
  if (named) return joinUrl(named, path);
  const provider = await findProvider(known, route, headers);
  const url = joinUrl(provider.base, provider.path);
  // A request that is signed here loses its own key.
  if (known.signs) return url;
  checkDestination(url, route, headers);
  if (provider.isDefault && !known.callsDirectly?.(route)?.includes(route.cloud ?? route.format))
    checkDefault(url, route, headers);
  return url;
}

async function findProvider(
  { config, awsRegion }: Destinations & Lent,
  { format, path, cloud }: Route,
  headers: Headers,
): Promise<{ base: string; path: string; isDefault?: boolean }> {
  const { upstreams } = config();
  const ofFormat = upstreams[format];
  const set = cloud ? (upstreams[cloud] ?? (CLOUDS[cloud].sharesUpstream?.test(format) && ofFormat)) : ofFormat;
  if (set) return { base: set, path };
  if (!cloud) return { ...wireCodecFor(format).endpoint.defaultUpstream(path, headers), isDefault: true };
  const { title, base: usualBase, hasPlainKeys } = CLOUDS[cloud];
  const base = usualBase?.(path, await awsRegion?.());
  if (base) return { base, path, isDefault: !hasPlainKeys };
  throw new HttpError(
    400,
    `this request is for ${title}, so it was not sent on; set upstreams.${cloud} or --upstream to its base URL`,
  );
}
