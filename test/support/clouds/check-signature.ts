import { createHmac, hash } from "node:crypto";

// AWS's Signature Version 4, as a server checks it. It shares no code with the library that signs.

const HEADER =
  /^AWS4-HMAC-SHA256 Credential=(?<keyId>\w+)\/(?<scope>\d{8}\/[\w-]+\/[\w-]+\/aws4_request), ?SignedHeaders=(?<names>[\w;-]+), ?Signature=(?<signature>[0-9a-f]{64})$/;
const SKEW_MS = 300_000;

const escape_ = (text) =>
  [...Buffer.from(text)]
    .map((byte) => {
      const character = String.fromCharCode(byte);
      return /[\w.~-]/.test(character) ? character : `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
    })
    .join("");

/** Gives the key and the region that a request is signed with, or throws. `accounts` has the secrets, by key id. */
export function checkSignature({ method, url, headers }, body, { accounts, service, now = Date.now() }) {
  const { keyId, scope, names, signature } = HEADER.exec(headers.authorization ?? "")?.groups ?? {};
  if (!keyId) throw new Error("Missing Authentication Token");
  const account = accounts[keyId];
  if (!account || account.token !== headers["x-amz-security-token"])
    throw new Error("The security token included in the request is invalid");
  const [day, region, signedService] = scope.split("/");
  const time = headers["x-amz-date"] ?? "";
  const at = Date.parse(time.replace(/^(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:"));
  if (!time.startsWith(day) || !(Math.abs(at - now) < SKEW_MS)) throw new Error("Signature expired");
  if (signedService !== service) throw new Error(`Credential should be scoped to correct service: '${service}'`);
  const signed = names.split(";");
  if (!["host", "x-amz-date"].every((name) => signed.includes(name))) throw new Error("'Host' must be a signed header");

  const [path, query = ""] = url.split("?");
  const pairs = [...new URLSearchParams(query)].map((pair) => pair.map(escape_).join("="));
  const canonical = [
    method,
    // The path is escaped once more than it was sent.
    path.split("/").map(escape_).join("/"),
    pairs.sort().join("&"),
    signed.map((name) => `${name}:${String(headers[name]).trim().replace(/ +/g, " ")}\n`).join(""),
    names,
    hash("sha256", body),
  ].join("\n");
  const text = ["AWS4-HMAC-SHA256", time, scope, hash("sha256", canonical)].join("\n");
  const expected = [...scope.split("/"), text].reduce(
    (key, part) => createHmac("sha256", key).update(part).digest(),
    `AWS4${account.secret}`,
  );
  if (expected.toString("hex") !== signature)
    throw new Error("The request signature we calculated does not match the signature you provided");
  return { keyId, region };
}
