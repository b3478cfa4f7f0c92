import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import tls from "node:tls";
import { errorMessage } from "../errors.ts";
import type { Network } from "./network.ts";

/** Where the families of Linux keep what the system trusts. Before 22.15, Node cannot be asked for that. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** An agent goes on without an authority that it cannot read, so leantail does too. */
function readCertificates(path: string): string[] {
  try {
    if (statSync(path).isFile())
      return (
        readFileSync(path, "latin1").match(/-----BEGIN ((?:TRUSTED )?CERTIFICATE)-----[^-]+-----END \1-----/g) ?? []
      );
    return readdirSync(path, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? [] : readCertificates(join(path, entry.name)),
    );
  } catch {
    return [];
  }
}

/** Node's authorities and the system's, which is where a company installs its own. */
function usualAuthorities(): string[] {
  const { getCACertificates: list } = tls as { getCACertificates?(kind: string): string[] };
  if (list) return [...list("default"), ...list("system")];
  return [...tls.rootCertificates, ...readCertificates(SYSTEM_BUNDLES.find((file) => existsSync(file)) ?? "")];
}

function readClientFiles({ cert, key, passphrase }: NonNullable<Network["client"]>) {
  return { cert: readFileSync(cert), key: readFileSync(key), passphrase };
}

export function createTlsOptions({ authorities, client, skipsVerifying }: Network) {
  // Most are in two lists, and each takes time to parse.
  const all = [...usualAuthorities(), ...authorities.flatMap(readCertificates)];
  const ca = [...new Map(all.map((pem) => [pem.replace(/\s/g, ""), pem])).values()];
  try {
    const secureContext = tls.createSecureContext({ ca, ...(client && readClientFiles(client)) });
    return { secureContext, rejectUnauthorized: !skipsVerifying };
  } catch (error) {
    throw new Error(`the client certificate ${client?.cert} cannot be used (${errorMessage(error)})`);
  }
}

/** Changes when the trust does, as when a certificate is renewed in place. */
export function identifyTrust({ authorities, client, skipsVerifying }: Network): unknown {
  const files = [...authorities, client?.cert, client?.key];
  const times = files.map((file) => file && existsSync(file) && statSync(file).mtimeMs);
  return [authorities, client, skipsVerifying, times];
}
