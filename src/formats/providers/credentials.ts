import { AWS_API_KEY, PROVIDERS, type Provider } from "./providers.ts";

// What a request's credentials show. They are read here, and never kept.

const listKeys = (headers: Headers) =>
  ["authorization", "x-api-key"].flatMap((name) => headers.get(name)?.replace(/^Bearer +/i, "") || []);

/** Every key that a request carries, in any provider's place for one. */
export const listCredentials = (headers: Headers, url: URL): string[] => [
  ...listKeys(headers),
  ...["api-key", "x-goog-api-key"].flatMap((name) => headers.get(name) || []),
  ...url.searchParams.getAll("key"),
];

function isKeyOf({ key, claims, ownApi }: Provider, credential: string): boolean {
  const [, payload] = /^eyJ[\w-]*\.([\w-]+)\./.exec(credential) ?? [];
  if (payload) return Boolean(claims?.test(Buffer.from(payload, "base64url").toString()));
  return Boolean(key?.test(credential) || ownApi?.authorization?.test(credential));
}

/** The headers and query fields in which providers and gateways take a key. */
const KEY_PLACE =
  /^key$|^(?!proxy-|x-leantail-).*(\bauth|authorization|(api|subscription|virtual)[-_]?key|client[-_]secret|(access|auth)[-_]token)$/i;

/** Whether a request has a credential, and each that it has is of the shape that the provider at `url` issues. */
export function hasOnlyOwnKeys(url: URL, headers: Headers): boolean {
  const provider = findProviderAt(url);
  const keys = [...headers, ...url.searchParams].flatMap(
    ([name, value]) => (KEY_PLACE.test(name) && value.replace(/^Bearer\b */i, "")) || [],
  );
  return provider !== undefined && keys.length > 0 && keys.every((key) => isKeyOf(provider, key));
}

/** The provider that issued the request's key, where the key shows that. Google takes one in the URL too. */
export function findIssuer(headers: Headers, url?: URL): Provider | undefined {
  const keys = [...listKeys(headers), ...(url?.searchParams.getAll("key") ?? [])];
  return PROVIDERS.find(
    (provider) =>
      keys.some((key) => isKeyOf(provider, key)) ||
      [provider.keyHeader, provider.ownApi?.header].some((name) => name && headers.has(name)),
  );
}

/** The provider whose own API the request speaks, where that is none of leantail's formats. */
export function findOwnApi(path: string, headers: Headers): Provider | undefined {
  return PROVIDERS.find(
    ({ ownApi }) =>
      ownApi?.path?.test(path) ||
      (ownApi?.header && headers.has(ownApi.header)) ||
      ownApi?.authorization?.test(headers.get("authorization") ?? ""),
  );
}

export const findProviderAt = ({ hostname }: URL): Provider | undefined =>
  PROVIDERS.find(({ host }) => host?.test(hostname));

/** AWS signs the body, so the request is void after any edit. */
export const isSigned = ({ url, headers }: { url: string; headers: Headers }): boolean =>
  Boolean(headers.get("authorization")?.startsWith("AWS4-")) || /[?&]X-Amz-Signature=/i.test(url);

export const hasKeyOfNoKnownIssuer = (headers: Headers): boolean =>
  listKeys(headers).length > 0 && !findIssuer(headers);

export const hasAwsApiKey = (headers: Headers): boolean => listKeys(headers).some((key) => AWS_API_KEY.test(key));

export const isClaudeLogin = (headers: Headers): boolean =>
  Boolean(headers.get("anthropic-beta")?.includes("oauth-")) ||
  listKeys(headers).some((key) => key.startsWith("sk-ant-oat"));

/** A subscription, or another login whose token is a JWT, as against an API key. */
export const isLogin = (headers: Headers): boolean =>
  isClaudeLogin(headers) ||
  headers.has("chatgpt-account-id") ||
  listKeys(headers).some((key) => key.startsWith("eyJ") || PROVIDERS.some(({ login }) => login?.test(key)));
