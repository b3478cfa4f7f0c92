import { HttpError } from "../../base/errors.ts";
import { isSecret } from "../../serve/proxy/access.ts";
import type { Route } from "../../serve/relay/route.ts";
import { findAgent } from "../index.ts";
import { agentOf } from "./installation.ts";
import { issuePass } from "./service-urls.ts";

/** The base URL that an agent names in its request. One that cannot be followed is refused, as the key was meant for it. */
export function readOwnUrl(
  service: { secret: string; wasInstalled(profile: string): boolean },
  { agent = "", pass, path }: Route,
  headers: Headers,
): string | undefined {
  const url = findAgent(agent)?.recipe?.readOwnUrl?.(path, headers);
  if (!url) return undefined;
  // All installed agents have the same pass.
  if (!isSecret(pass, issuePass(service.secret)) || !service.wasInstalled(agent))
    throw new HttpError(403, `this request has no valid pass; run "leantail install ${agentOf(agent)}" again`);
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new HttpError(400, "the agent's own base URL is no http or https URL, so the request was not sent on");
  return url;
}
