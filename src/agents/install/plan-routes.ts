import { refuse } from "../../base/errors.ts";
import { endingIn } from "../../base/http.ts";
import { asString } from "../../base/json.ts";
import { redact } from "../../base/redact.ts";
import { CLOUDS } from "../../formats/providers/clouds.ts";
import { hasToken } from "../run/find-gateway.ts";
import type { Installation, InstalledRoutes, KeptUpstream } from "../service/installation.ts";
import { toServiceUrl, withoutService } from "../service/service-urls.ts";
import { type Setting, THROUGH_A_GATEWAY } from "./recipe.ts";

/** The base URL of a `leantail run`, which a shell inside that run has in its environment. */
const OF_A_RUN = /^http:\/\/127\.0\.0\.1:\d+\/r\/[0-9a-f]{32}/;

/** The agent's own base URL, as the upstream that the service is to use. */
function checkUpstream(url: string, provider: string): string | undefined {
  const own = withoutService(new Map([[provider, url]])).get(provider);
  if (!own || OF_A_RUN.test(own)) return undefined;
  if (!/^https?:\/\//.test(own) || !URL.canParse(own))
    throw refuse(`the base URL of ${provider} is no http or https URL`);
  if (hasToken(own)) throw refuse(THROUGH_A_GATEWAY);
  const { username, search } = new URL(own);
  if (username || /[?&][\w-]*(key|token|secret|code|sig)=/i.test(search) || redact(own) !== own)
    throw refuse(`the base URL of ${provider} holds a key or a login, which leantail never stores; use "leantail run"`);
  return own;
}

/** Gives a recipe the service's URLs. `routes` and `notes` fill up as it asks for them. */
export function planRoutes(options: {
  agent: string;
  service: Pick<Installation, "port" | "secret">;
  earlier?: InstalledRoutes;
  /** The value of `--upstream`. */
  upstream?: string;
}): Pick<Setting, "baseUrl" | "cloudUrl"> & { routes: InstalledRoutes; notes: string[] } {
  const { agent, service, earlier = {} } = options;
  const routes: InstalledRoutes = {};
  const notes: string[] = [];

  /** An upstream that came from a flag or from the shell stays, until the user names another. */
  function keep(provider: string, given: { existing: unknown; path?: string; before?: KeptUpstream }): KeptUpstream {
    const { path, before } = given;
    const own = checkUpstream(asString(given.existing), provider);
    const isNew = own && own !== before?.existing;
    const flag =
      options.upstream && checkUpstream(path ? endingIn(options.upstream, path) : options.upstream, provider);
    const upstream = flag || (isNew ? own : before?.upstream);
    notes.push(
      `Its requests for ${provider} go on to ${upstream ?? "the provider, or to the upstream in leantail's settings"}.`,
    );
    return { existing: isNew ? own : before?.existing, upstream };
  }

  return {
    routes,
    notes,
    baseUrl(provider, existing, path) {
      const kept = keep(provider, { existing, path, before: earlier.providers?.[provider] });
      routes.providers = { ...routes.providers, [provider]: kept };
      return toServiceUrl(service, { agent, upstream: kept.upstream, path });
    },
    cloudUrl(cloud) {
      const { name, baseUrl: existing = "", path, signs } = cloud;
      const { title } = CLOUDS[name];
      if (OF_A_RUN.test(existing))
        throw refuse(`inside "leantail run" your own settings for ${title} are hidden; install from another shell`);
      const kept = keep(title, { existing, path, before: earlier.clouds?.[name] });
      routes.clouds = { ...routes.clouds, [name]: kept };
      if (signs)
        notes.push(
          "The service signs them with your AWS credentials, for any program on this machine that has the new base URL, so keep the settings file private.",
        );
      return toServiceUrl(service, { agent, upstream: kept.upstream, path, cloud });
    },
  };
}
