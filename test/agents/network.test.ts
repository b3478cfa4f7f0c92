import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { behindTls, httpProxy, makeCertificate } from "../support/company.ts";
import { put, serviceOf } from "../support/installed.ts";
import { CASES } from "./cases.ts";
import { setUp } from "./set-up.ts";

/** Each agent's own files, which alone name the company's proxy and its authority. */
const FILES = {
  "Claude Code": (ANTHROPIC_BASE_URL, HTTPS_PROXY, NODE_EXTRA_CA_CERTS) => [
    [".claude/settings.json", JSON.stringify({ env: { ANTHROPIC_BASE_URL, HTTPS_PROXY, NODE_EXTRA_CA_CERTS } })],
  ],
  Codex: (url, proxy, authority) => [
    [".codex/config.toml", `openai_base_url = "${url}/v1"\n`],
    [".codex/.env", `HTTPS_PROXY=${proxy}\nSSL_CERT_FILE=${authority}\n`],
  ],
};

test.each(Object.keys(FILES))("%s keeps its company's proxy and authority, under run and install", async (name) => {
  const agent = CASES[name];
  const { provider, cli, start } = await setUp(agent);
  provider.script = () => ({ text: "Reached." });
  const certificate = makeCertificate();
  const secure = await behindTls(provider.url, certificate);
  const proxy = await httpProxy({ plain: provider.url, secure });
  for (const file of FILES[name](secure, proxy.url, certificate.cert)) put(cli.home, ...file);
  const expectReached = async (program, ...args) => {
    expect((await start(program, [...args, ...agent.start, "Hello."])).stdout).toContain("Reached.");
    const asked = proxy.asked.splice(0).filter(({ url }) => url.includes("127.0.0.1"));
    expect(new Set(asked.map(({ url }) => url))).toEqual(new Set([new URL(secure).host]));
  };
  await expectReached(process.execPath, CLI, "run", agent.name);
  serviceOf(cli);
  await cli.run("install", agent.name, "--yes");
  await expectReached(agent.name);
});

test.each(["Codex", "opencode with a provider of the user's", "pi with a provider of the user's"])(
  "an installed %s has the authority of its own shell, which the service was not started from",
  async (name) => {
    const agent = CASES[name];
    const { provider, cli, start } = await setUp(agent);
    provider.script = () => ({ text: "Reached." });
    const certificate = makeCertificate();
    const secure = await behindTls(provider.url, certificate);
    put(cli.home, ...(agent.settings?.(secure) ?? FILES.Codex(secure)[0]));
    serviceOf(cli);
    await cli.run("install", agent.name, "--yes");
    const shell = { NODE_EXTRA_CA_CERTS: certificate.cert };
    expect((await start(agent.name, [...agent.start, "Hello."], shell)).stdout).toContain("Reached.");
  },
);
