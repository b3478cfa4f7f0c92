import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { fetch } from "undici";
import { expect, test } from "vitest";
import { send } from "../../src/base/http.ts";
import { ByNetwork } from "../../src/base/network/dispatcher.ts";
import { readNetwork, withNetwork } from "../../src/base/network/network.ts";
import { behindTls, httpProxy, makeCertificate, socksProxy } from "../support/company.ts";
import { listen } from "../support/provider.ts";
import { scratchFile } from "../support/scratch-home.ts";

async function company() {
  const [{ url: plain }, certificate] = [await listen((_, outgoing) => outgoing.end("Here.")), makeCertificate()];
  return { plain, secure: await behindTls(plain, certificate), ...certificate };
}

const get = (url, env) =>
  withNetwork(readNetwork(env, "/"), async () => (await send(new URL(url), { method: "GET" })).body.text());

test("an authority is trusted only by the network that names it, in any of the usual ways", async () => {
  const { secure, cert, folder } = await company();
  const saved = scratchFile("saved.pem");
  writeFileSync(saved, `\ufeff${readFileSync(cert, "utf8").replaceAll("\n", "\r\n")}\r\n`);
  for (const env of [
    { NODE_EXTRA_CA_CERTS: saved },
    { SSL_CERT_FILE: cert, NODE_EXTRA_CA_CERTS: `${folder}/missing.pem` },
    { SSL_CERT_DIR: folder },
    { NODE_TLS_REJECT_UNAUTHORIZED: "0" },
  ])
    expect(await get(secure, env)).toBe("Here.");
  await expect(get(secure, {})).rejects.toThrow("self-signed");
});

test("an authority that is renewed in place is read again", async () => {
  const [{ secure, cert }, old] = [await company(), makeCertificate()];
  utimesSync(old.cert, 1, 1);
  await expect(get(secure, { SSL_CERT_FILE: old.cert })).rejects.toThrow("self-signed");
  writeFileSync(old.cert, readFileSync(cert));
  expect(await get(secure, { SSL_CERT_FILE: old.cert })).toBe("Here.");
});

test("a proxy gets its login, forwards plain HTTP and tunnels TLS, for a library's fetch too", async () => {
  const { plain, secure, cert } = await company();
  const { url, asked } = await httpProxy({ plain, secure });
  const env = { HTTP_PROXY: url.replace("http://", "ann:p%40ss@"), SSL_CERT_FILE: cert };
  const byFetch = (to) =>
    withNetwork(readNetwork(env, "/"), async () => (await fetch(to, { dispatcher: new ByNetwork() })).text());
  expect([await get(plain, env), await byFetch(plain), await byFetch(secure)]).toEqual(["Here.", "Here.", "Here."]);
  const login = `Basic ${btoa("ann:p@ss")}`;
  const forwarded = { method: "GET", url: `${plain}/`, login };
  expect(asked).toEqual([forwarded, forwarded, { method: "CONNECT", url: new URL(secure).host, login }]);
});

test("a proxy may speak TLS itself, or SOCKS", async () => {
  const { plain, secure, ...certificate } = await company();
  const [http, socks] = [await httpProxy({ plain, secure }), await socksProxy(secure)];
  for (const HTTPS_PROXY of [await behindTls(http.url, certificate), `socks5h://${socks.host}`])
    expect(await get(secure, { HTTPS_PROXY, SSL_CERT_FILE: certificate.cert })).toBe("Here.");
  expect([http.asked.length, socks.asked.length]).toEqual([1, 1]);
});
