import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AnthropicBedrock } from "@anthropic-ai/bedrock-sdk";
import { expect, test } from "vitest";
import { sha256 } from "../../src/core/transcript/hash.ts";
import { toCloudPath } from "../../src/serve/proxy/signing-secret.ts";
import { commandLine } from "../support/cli.ts";
import { checkSignature } from "../support/clouds/check-signature.ts";
import { ACCOUNTS, awsVariables, CLOUD_KEY, NO_METADATA, startCloud } from "../support/clouds/cloud.ts";
import { BEARER, behindProxy, invokeBody, invokePath, recalling } from "../support/clouds/set-up.ts";
import { put } from "../support/installed.ts";
import { listen } from "../support/provider.ts";
import { history, post, serve } from "../support/proxy.ts";

const INVOKE = invokePath("invoke");
const tenants = {
  default: { token_sha256: sha256("lt_default"), may_sign: true },
  ann: { token_sha256: sha256("lt_ann"), may_sign: true },
  bob: { token_sha256: sha256("lt_bob") },
};

/** The built proxy, with a tenant that may sign and one that may not. */
async function gateway(variables, { script } = {}) {
  const [cli, cloud] = [commandLine(), await startCloud("bedrock", { provider: script && { script } })];
  put(cli.home, "config.yaml", JSON.stringify({ tenants, upstreams: { bedrock: cloud.url } }));
  Object.assign(cli.env, NO_METADATA, variables);
  const server = await serve(cli);
  const ask = (prefix = "/t/lt_ann", headers = {}) => post(server.url + prefix + INVOKE, invokeBody(1), { headers });
  return { cli, cloud, server, ask };
}

test("the scripted check of a signature agrees with AWS's SDK, and fails after any change", async () => {
  const cloud = await startCloud("bedrock");
  const keys = { awsAccessKey: "AKIDFIRST", awsSecretKey: ACCOUNTS.AKIDFIRST.secret, timeout: 60_000 };
  await new AnthropicBedrock({ baseURL: cloud.url, ...keys }).messages.create(
    history("anthropic", 1, { model: "a:b/c" }),
  );
  const [{ path: url, headers, bytes }] = cloud.received;
  const check = (change, body = bytes, service = "bedrock") =>
    checkSignature({ method: "POST", url, headers, ...change }, body, { accounts: ACCOUNTS, service });
  expect(check({}).keyId).toBe("AKIDFIRST");
  expect(() => check({}, "{}")).toThrow("does not match");
  expect(() => check({ url: INVOKE })).toThrow("does not match");
  expect(() => check({ headers: { ...headers, host: "other" } })).toThrow("does not match");
  expect(() => check({}, bytes, "s3")).toThrow("correct service");
});

test("a gateway signs every round for a tenant that may sign, and for nobody else", async () => {
  const { cli, cloud, server, ask } = await gateway(awsVariables("AKIDSECOND"), { script: recalling });
  const client = new AnthropicBedrock({ baseURL: `${server.url}/t/lt_default`, skipAuth: true, maxRetries: 0 });
  const model = "arn:aws:bedrock:us-west-2:123456789012:inference-profile/us.anthropic.claude-sonnet-4-6";
  const { content } = await client.messages.stream(history("anthropic", 20, { model })).finalMessage();
  const signed = { keyId: "AKIDSECOND", region: "us-west-2" };
  expect([content, cloud.received.splice(0)]).toMatchObject([[{ text: "Recalled." }], [signed, signed]]);

  const { ownerToken } = JSON.parse(readFileSync(join(cli.home, "proxy.json"), "utf8"));
  for (const prefix of ["", "/t/lt_bob", `/t/${ownerToken}`, "/r/0123456789abcdef", "/installed/claude/cloud/bedrock"])
    expect((await ask(prefix)).status).toBe(403);
  expect(cloud.received.splice(0).map(({ headers }) => headers.authorization)).toEqual(Array(5).fill(undefined));

  for (const headers of [BEARER, { authorization: "Bearer any-form" }, { "x-api-key": "sk-ant-dummy" }])
    await ask("/t/lt_ann", headers);
  expect(cloud.received).toMatchObject([
    { keyId: CLOUD_KEY },
    { headers: { authorization: "Bearer any-form" } },
    signed,
  ]);
  const written = readdirSync(cli.home).map((name) => readFileSync(join(cli.home, name), "latin1"));
  expect(written + server.log).not.toMatch(/second-dummy|dummy-session/);
});

test("AWS's own chain gives the credentials and the region, and is asked again once AWS refuses them", async () => {
  const { cli, cloud, ask } = await gateway({ AWS_PROFILE: "work" });
  const missing = await ask();
  expect([missing.status, (await missing.json()).message, cloud.received]).toEqual([
    400,
    expect.stringMatching(/cannot find your AWS credentials.*sign in/),
    [],
  ]);

  const signIn = (keyId) => {
    const { secret, token } = ACCOUNTS[keyId];
    const lines = [
      `aws_access_key_id=${keyId}`,
      `aws_secret_access_key=${secret}`,
      token && `aws_session_token=${token}`,
    ];
    put(cli.home, ".aws/credentials", ["[work]", ...lines].join("\r\n"));
  };
  put(cli.home, ".aws/config", "[profile work]\nregion=ca-central-1\n");
  signIn("AKIDFIRST");
  await ask();
  signIn("AKIDSECOND");
  await ask();
  delete cloud.accounts.AKIDFIRST;
  expect((await ask()).status).toBe(200);
  expect(cloud.received.map(({ keyId }) => keyId)).toEqual(["AKIDFIRST", "AKIDFIRST", undefined, "AKIDSECOND"]);
});

test("only --may-sign lets a tenant sign, and a new token without it takes that back", async () => {
  const cli = commandLine();
  const maySign = async (...flags) => {
    await cli.run("token", "add", "ann", ...flags);
    return readFileSync(join(cli.home, "config.yaml"), "utf8").includes("may_sign: true");
  };
  expect([await maySign("--may-sign"), await maySign()]).toEqual([true, false]);
});

test("a role is assumed, and again when its credentials are about to expire", async () => {
  const lifetimes = [60_000, 3_600_000];
  const { secret, token } = ACCOUNTS.AKIDSECOND;
  const sts = await listen((_, outgoing) => {
    const expiration = new Date(Date.now() + lifetimes.shift()).toISOString();
    const fields = `<AccessKeyId>AKIDSECOND</AccessKeyId><SecretAccessKey>${secret}</SecretAccessKey><SessionToken>${token}</SessionToken><Expiration>${expiration}</Expiration>`;
    outgoing.end(
      `<AssumeRoleResponse><AssumeRoleResult><Credentials>${fields}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
    );
  });
  const { cli, cloud, ask } = await gateway({ AWS_REGION: "us-west-2", AWS_ENDPOINT_URL_STS: sts.url });
  put(cli.home, ".aws/config", "[default]\nrole_arn=arn:aws:iam::123456789012:role/dummy\nsource_profile=me\n");
  put(cli.home, ".aws/credentials", "[me]\naws_access_key_id=AKIDFIRST\naws_secret_access_key=first-dummy\n");
  for (const _ of [1, 2, 3]) await ask();
  expect([cloud.received.map(({ keyId }) => keyId), lifetimes]).toEqual([Array(3).fill("AKIDSECOND"), []]);
});

// These are refused before any credentials are looked for. test/clouds/agents.test.ts has the secrets that work.
const secretFor = (name, via, key = "ours") => toCloudPath({ name, signs: true }, { via, key });
const RUN = "/r/0123456789abcdef";

test.each([
  ["a secret that is made up", `${RUN}/cloud/bedrock/sign/0123456789abcdef${INVOKE}`, 403],
  ["another proxy's secret", RUN + secretFor("bedrock", undefined, "theirs") + INVOKE, 403],
  ["another cloud's secret", RUN + secretFor("mantle").replace("mantle", "bedrock") + INVOKE, 403],
  ["another upstream", `${RUN + secretFor("bedrock")}/via/other${INVOKE}`, 403],
  ["the usual upstream in place of the agent's own", RUN + secretFor("bedrock", "other") + INVOKE, 403],
  ["a route that calls no model", `${RUN + secretFor("bedrock")}/guardrails`, 404],
  ["a route that only ends as a model's does", `${RUN + secretFor("bedrock")}/agents/x${INVOKE}`, 404],
  ["a model's name that is a path", RUN + secretFor("bedrock") + invokePath("invoke", "a/../../agents/model/b"), 404],
  ["another route of Messages", `${RUN + secretFor("mantle")}/v1/messages/batches`, 404],
  ["a tenant's route that calls no model", "/t/lt_ann/cloud/bedrock/guardrails", 404],
])("nothing is signed or sent for %s", async (_, path, status) => {
  const cloud = await startCloud("bedrock");
  const agentOnAws = { key: "ours", variablesOf: () => awsVariables() };
  const config = { tenants };
  const proxy = { agentOnAws, via: new Map([["other", cloud.url]]) };
  const { post, provider } = await behindProxy("bedrock", { cloud, config, proxy });
  const reply = await post(path, invokeBody(1));
  expect([reply.status, await reply.text()]).toEqual([status, expect.stringMatching(/leantail: this proxy.* signs/)]);
  expect([cloud.received, provider.received]).toEqual([[], []]);
});

test("a tenant that may sign cannot have a request signed for an agent's own upstream", async () => {
  const other = await startCloud("bedrock");
  const config = { tenants };
  const { post } = await behindProxy("bedrock", { config, proxy: { via: new Map([["other", other.url]]) } });
  await post(`/t/lt_ann${RUN}/via/other${INVOKE}`, invokeBody(1));
  expect(other.refusals).toEqual(["Missing Authentication Token"]);
});
