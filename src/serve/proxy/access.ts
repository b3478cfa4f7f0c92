import { randomBytes } from "node:crypto";
import type { Config } from "../../base/config/schema.ts";
import { HttpError } from "../../base/errors.ts";
import { isLoopback } from "../../base/network/is-loopback.ts";
import { sha256 } from "../../core/transcript/hash.ts";
import { DEFAULT_TENANT } from "../../store/open-store.ts";
import { type Route, TOKEN_PREFIX } from "../relay/route.ts";

/** Who may use a proxy. */
export interface Access {
  /** Every request needs a token. Otherwise one with none is the owner's, and must name this machine as its host. */
  requireToken: boolean;
  /** Opens the default tenant. It lasts as long as the process. */
  ownerToken: string;
  /** Whether a request's URL has the secret that `leantail run` or `leantail install` gave to its agent. */
  wasHandedOut?(route: Route): boolean;
  config(): Config;
}

export const newToken = (): string => `lt_${randomBytes(24).toString("hex")}`;

/** Hashes are compared, so the time that it takes says nothing about the secret. */
export const isSecret = (given: string | undefined, secret: string): boolean => sha256(given ?? "") === sha256(secret);

/** The tenant that a token opens. Hashes are compared, so the time that it takes says nothing about a token. */
export function tenantOfToken({ ownerToken, config }: Access, token: string | undefined): string {
  if (!token) throw new HttpError(401, "a leantail token is needed, in the header x-leantail-token");
  const hash = sha256(token);
  if (hash === sha256(ownerToken)) return DEFAULT_TENANT;
  const [tenant] = Object.entries(config().tenants).find(([, { token_sha256 }]) => token_sha256 === hash) ?? [];
  if (!tenant) throw new HttpError(401, "this leantail token is not known");
  return tenant;
}

/** `bearer` is for leantail's own routes. On the others that header is the provider's. */
export function tokenIn({ url, headers }: Request, { bearer = false } = {}): string | undefined {
  const authorization = bearer ? /^Bearer (lt_\w+)$/i.exec(headers.get("authorization") ?? "")?.[1] : undefined;
  return headers.get("x-leantail-token") || TOKEN_PREFIX.exec(new URL(url).pathname)?.[1] || authorization;
}

export function identifyTenant(access: Access, request: Request, options?: { bearer: boolean }): string {
  const token = tokenIn(request, options);
  return token || access.requireToken ? tenantOfToken(access, token) : DEFAULT_TENANT;
}

/** For a request that has been let in. One with no token, or with the owner's, is the default tenant's too. */
export const hasTenantToken = ({ ownerToken }: Access, request: Request): boolean =>
  ![undefined, ownerToken].includes(tokenIn(request));

/** A page in the user's browser can call this port, and can point a name of its own at it. */
export function refuseWebPages({ requireToken }: Access, { url, headers }: Request, { ownOnly = false } = {}): void {
  const { host, hostname } = new URL(url);
  if (!requireToken && !isLoopback(hostname)) throw new HttpError(403, "this proxy answers only to loopback names");
  const origin = headers.get("origin");
  // Desktop apps send an origin too, with a scheme of their own.
  if (origin === null || (!ownOnly && origin !== "null" && !/^https?:/i.test(origin))) return;
  const page = URL.canParse(origin) ? new URL(origin) : undefined;
  if (page && (page.host === host || (!ownOnly && isLoopback(page.hostname)))) return;
  throw new HttpError(403, "this proxy takes no requests from other web pages");
}
