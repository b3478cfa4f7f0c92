import type { Config } from "../../base/config/schema.ts";
import { HttpError } from "../../base/errors.ts";
import { joinUrl } from "../../base/http.ts";
import { wireCodecFor } from "../../formats/index.ts";
import { CLOUDS } from "../../formats/providers/clouds.ts";
import { checkDestination } from "../relay/check-destination.ts";
import type { Route } from "../relay/route.ts";
import type { Lent } from "./lend-aws.ts";

/** Where a proxy's requests may go. */
export interface Destinations {
  config(): Config;
  /** Where every request goes, whatever the settings say. */
  upstream?: string;
  /** An agent's own base URLs, by name. A request picks among them, and can never name another host. */
  via?: { get(name: string): string | undefined };
}

export async function upstreamUrl(known: Destinations & Lent, route: Route, headers: Headers): Promise<URL> {
  const { path, via } = route;
  const own = via && known.via?.get(via);
  if (via && !own) throw new HttpError(404, "this proxy has no upstream of that name");
  // The user has said that all of this client's requests go there, whatever they are.
  const named = own || known.upstream;
  if (named) return joinUrl(named, path);
  const provider = await findProvider(known, route, headers);
  const url = joinUrl(provider.base, provider.path);
  // A request that is signed here loses its own key.
  if (!known.signs) checkDestination(url, route, headers);
  return url;
}

async function findProvider(
  { config, awsRegion }: Destinations & Lent,
  { format, path, cloud }: Route,
  headers: Headers,
) {
  const { upstreams } = config();
  const ofFormat = upstreams[format];
  if (!cloud) return ofFormat ? { base: ofFormat, path } : wireCodecFor(format).endpoint.defaultUpstream(path, headers);
  const { title, base: usualBase, sharesUpstream } = CLOUDS[cloud];
  const base = upstreams[cloud] ?? (sharesUpstream ? ofFormat : usualBase?.(path, await awsRegion?.()));
  if (base) return { base, path };
  throw new HttpError(
    400,
    `this request is for ${title}, so it was not sent on; set upstreams.${cloud} to its base URL`,
  );
}
