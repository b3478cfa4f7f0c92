import { HttpError } from "../../base/errors.ts";
import { findIssuer, findOwnApi, findProviderAt, hasOnlyOwnKeys } from "../../formats/providers/credentials.ts";
import type { Route } from "./route.ts";

/** Refuses to send a request, and so its credential, to a provider that it was not meant for. */
export function checkDestination(url: URL, { kind, path, format, cloud }: Route, headers: Headers): void {
  const receiver = findProviderAt(url);
  // An upstream that is set for one of our formats says nothing of where another API should go.
  const spoken = kind === "other" && !cloud ? findOwnApi(path, headers) : undefined;
  if (spoken && spoken !== receiver && !(spoken.isSelfHosted && !receiver))
    throw new HttpError(
      400,
      `this request is for ${spoken.name}'s own API, which leantail does not speak, so it was not sent on; point the client at ${spoken.name}, or pass it through with --upstream`,
    );
  // A gateway of the user's may take any provider's key. A provider that we know takes only its own.
  const issuer = findIssuer(headers, url);
  if (issuer && receiver && issuer !== receiver && !receiver.takesOtherKeys)
    throw new HttpError(
      400,
      `this request has a key of ${issuer.name}'s, so it was not sent to ${receiver.name}; set upstreams.${cloud ?? format} or --upstream to where it should go`,
    );
}

/** Where nobody has said where a request should go, only its credential can show that it was meant for this provider. */
export function checkDefault(url: URL, { format, cloud, agent }: Route, headers: Headers): void {
  if (hasOnlyOwnKeys(url, headers)) return;
  const name = findProviderAt(url)?.name;
  // In another shell, the command would send the first profile's key to this one's gateway.
  const [, installed, profile] = /^(\D+)(\d*)$/.exec(agent ?? "") ?? [];
  const inProfile = profile ? ", with the variable that chooses this profile," : "";
  const flag = installed ? `"leantail install ${installed} --upstream URL"${inProfile}` : "--upstream URL";
  throw new HttpError(
    400,
    `no upstream is set, and this request has no key or one that does not look like ${name}'s, so it was not sent to ${url.host}; say where it should go with ${flag} or the setting upstreams.${cloud ?? format}`,
  );
}

/** A signature carries the user's AWS session token. It may go to AWS or to a gateway, and to no other provider. */
export function checkSigningFor(url: URL): void {
  const receiver = findProviderAt(url);
  if (receiver && !receiver.takesOtherKeys)
    throw new HttpError(400, `this request is for AWS, so it was not signed and sent to ${receiver.name}`);
}
