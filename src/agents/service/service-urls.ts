import { createHmac } from "node:crypto";
import { toCloudPath } from "../../serve/proxy/signing-secret.ts";
import type { CloudUse } from "../agent.ts";
import { type Installation, serviceUrl } from "./installation.ts";

// An agent's own base URL is carried inside the URL that replaces it, so each agent and provider has its own upstream,
// and the service needs no table of them. It is signed, so that no other request can name a host.

const OURS =
  /^http:\/\/127\.0\.0\.1:\d+\/installed\/[a-z]+\d*(?:-\w+)?(?:\/cloud\/[\w-]+(?:\/sign\/\w+)?)?(?:\/via\/\w+-([\w-]+))?(?:\/v1|\/openai)?\/?$/;

const sign = (secret: string, encoded: string) =>
  createHmac("sha256", secret).update(encoded).digest("hex").slice(0, 32);
const decode = (encoded: string) => Buffer.from(encoded, "base64url").toString();

/** It shows that a request comes from an agent that was installed, and not from any program that knows the port. */
export const issuePass = (secret: string): string => sign(secret, "a pass for installed agents");

/** Shows that what answers on the port is the service, and that this is what it says of itself. */
export const signAnswer = (secret: string, answer: unknown): string =>
  sign(secret, `the service answers ${JSON.stringify(answer)}`);

export const issueOwnerToken = (secret: string, instance: string): string =>
  `lt_${sign(secret, `the owner of ${instance}`)}`;

type Service = Pick<Installation, "port" | "secret">;

/** How each base URL of a profile starts. */
export const toServiceRoot = (service: Service, id: string): string =>
  `${serviceUrl(service)}/installed/${id}-${issuePass(service.secret)}`;

/** The base URL for an agent. Without an `upstream` it stands for the provider's origin followed by `path`. */
export function toServiceUrl(
  installation: Service,
  { agent, upstream, path = "", cloud }: { agent: string; upstream?: string; path?: string; cloud?: CloudUse },
): string {
  const root = toServiceRoot(installation, agent);
  const encoded = Buffer.from(upstream ?? "").toString("base64url");
  const via = upstream && `${sign(installation.secret, encoded)}-${encoded}`;
  return root + toCloudPath(cloud, { via, key: installation.secret }) + (via ? `/via/${via}` : path);
}

/** The upstream that the part of a request's path after `/via/` names, if its signature is right. */
export function openUpstream(secret: string, name: string): string | undefined {
  const [, signature = "", encoded = ""] = /^(\w+)-([\w-]+)$/.exec(name) ?? [];
  // Both sides are hashed again, so the time that the comparison takes says nothing about the signature.
  return sign(secret, signature) === sign(secret, sign(secret, encoded)) ? decode(encoded) : undefined;
}

/** A text without the secrets in its URLs of the service's. */
export const withoutPasses = (text: string): string =>
  text.replace(/(\/installed\/\w+-|\/sign\/)[0-9a-f]{32,}/g, "$1…");

export const isServiceUrl = (url: string): boolean => OURS.test(url);

/** A copy in which each of the service's URLs has this start. */
export const withServiceRoot = <T>(value: T, root: string): T =>
  JSON.parse(JSON.stringify(value), (_, one) =>
    typeof one === "string" && isServiceUrl(one) ? one.replace(/^.*?\/installed\/[^/]+/, root) : one,
  );

/** An agent's base URLs as they were before `leantail install`. */
export function withoutService(baseUrls: Map<string, string>): Map<string, string> {
  const own = Array.from(baseUrls, ([provider, url]): [string, string] => {
    const match = OURS.exec(url);
    return [provider, match ? decode(match[1] ?? "") : url];
  });
  return new Map(own.filter(([, url]) => url));
}
