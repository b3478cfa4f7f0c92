import { buffer } from "node:stream/consumers";
import { listen, PATHS, startProvider } from "../provider.ts";
import { checkSignature } from "./check-signature.ts";
import { chunk, eventsIn, FRAMES } from "./frames.ts";

// Each cloud as a scripted front to the scripted provider. It checks what the cloud checks, and passes the rest on.

export const CLOUD_KEY = "ABSKdummy";
export const ACCOUNTS = {
  AKIDFIRST: { secret: "first-dummy" },
  AKIDSECOND: { secret: "second-dummy", token: "dummy-session" },
};

/** No SDK may look for credentials anywhere but in these variables and the scratch home. */
export const NO_METADATA = { AWS_EC2_METADATA_DISABLED: "true", METADATA_SERVER_DETECTION: "none" };
export const awsVariables = (keyId = "AKIDFIRST", region = "us-west-2") => ({
  ...NO_METADATA,
  AWS_REGION: region,
  AWS_ACCESS_KEY_ID: keyId,
  AWS_SECRET_ACCESS_KEY: ACCOUNTS[keyId].secret,
  AWS_SESSION_TOKEN: ACCOUNTS[keyId].token,
});

const MB = 2 ** 20;
const messagesAt = (base) => new RegExp(`^${base}/v1/messages(?<counts>/count_tokens)?$`);

/** `base` follows the origin in a client's base URL. `version` is what the body must have, and `extra` what it may not. */
const CLOUDS = {
  bedrock: {
    path: /^\/model\/(?<model>[^/]+)\/(invoke|(?<streams>invoke-with-response-stream)|(?<counts>count-tokens)|(?<converse>converse(-stream)?))$/,
    service: "bedrock",
    version: true,
    extra: ["model", "stream"],
    limits: { bytes: 20e6, imageBytes: 5 * MB },
  },
  mantle: {
    base: "/anthropic",
    path: messagesAt("/anthropic"),
    service: "bedrock-mantle",
    limits: { bytes: 20e6, imageBytes: 5 * MB },
  },
  "anthropic-aws": { path: messagesAt(""), service: "aws-external-anthropic", header: "anthropic-workspace-id" },
  vertex: {
    base: "/v1",
    path: /^\/v1\/projects\/[^/]+\/locations\/[^/]+\/publishers\/anthropic\/models\/((?<counts>count-tokens)|(?<model>[^/]+)):(rawPredict|streamRawPredict)$/,
    version: true,
    extra: ["model"],
    limits: { bytes: 30e6, imageBytes: 5 * MB },
  },
  foundry: { base: "/anthropic", path: messagesAt("/anthropic") },
  azure: {
    path: /^\/openai\/(deployments\/(?<model>[^/]+)\/(?<chat>chat\/completions)|(?<responses>responses))$/,
    query: "api-version",
    limits: { images: 50 },
  },
};

function identifyCaller(cloud, { service }, incoming, bytes) {
  const { authorization, "x-api-key": key, "api-key": azureKey } = incoming.headers;
  const keys = [authorization?.replace(/^Bearer /, ""), key, azureKey].filter(Boolean);
  if (keys.length === 1 && keys[0] === CLOUD_KEY) return { keyId: CLOUD_KEY };
  if (!service || keys.length > 1) throw new Error("The request has no valid credentials");
  return checkSignature(incoming, bytes, { accounts: cloud.accounts, service });
}

function checkRequest({ version, extra = [], header, query, limits = {} }, { incoming, bytes, request, counts }) {
  const refuseIf = (condition, why) => {
    if (condition) throw new Error(why);
  };
  refuseIf(header && !incoming.headers[header], `${header} is required`);
  refuseIf(query && !incoming.url.includes(`${query}=`), `${query} is required`);
  refuseIf(version && !request.anthropic_version, "anthropic_version: Field required");
  for (const field of counts && extra.length === 1 ? [] : extra)
    refuseIf(field in request, `${field}: Extra inputs are not permitted`);
  refuseIf(bytes.length > limits.bytes, "Request body is too large");
  const images = [];
  JSON.stringify(request, (_, value) => {
    if (/^(input_)?image(_url)?$/.test(value?.type)) images.push(value.source?.data?.length ?? 0);
    return value;
  });
  refuseIf(images.length > limits.images, `Too many images in request. Max is ${limits.images}.`);
  refuseIf(Math.max(...images) > limits.imageBytes, "image exceeds 5 MB maximum");
}

/** `deployments` has the model behind each name that hides one. `raw` takes a request over, once it has been let in. */
export async function startCloud(name, { provider: given, deployments = {}, ...options } = {}) {
  const rules = CLOUDS[name];
  const provider = given?.url ? given : await startProvider(given);
  const cloud = { provider, received: [], refusals: [], accounts: { ...ACCOUNTS }, ...options };
  const { url } = await listen(async (incoming, outgoing) => {
    const bytes = await buffer(incoming);
    const json = (status, body, headers) =>
      outgoing.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    const refuse = (status, message) => {
      cloud.refusals.push(message);
      json(status, name === "bedrock" ? { message } : { type: "error", error: { type: "error", message } });
    };
    const pathname = incoming.url.split("?")[0];
    // `leantail run` asks this of an upstream on loopback, to learn whether it is another leantail.
    if (pathname === "/healthz") return json(404, {});
    const call = { path: incoming.url, headers: incoming.headers, bytes };
    cloud.received.push(call);
    const match = incoming.method === "POST" && rules.path.exec(pathname);
    if (!match) return json(404, { message: "no such route" });
    try {
      Object.assign(call, identifyCaller(cloud, rules, incoming, bytes));
    } catch ({ message }) {
      return refuse(403, message);
    }
    if (cloud.raw) return cloud.raw(outgoing, call);

    const { model, streams, counts, chat, responses } = match.groups;
    if (match.groups.converse || (counts && JSON.parse(bytes).input?.converse)) {
      const reply = await fetch(provider.url + pathname, { method: "POST", body: bytes });
      call.request = provider.received.at(-1).request;
      if (!reply.ok) return refuse(reply.status, (await reply.json()).message);
      outgoing.writeHead(200, { "content-type": reply.headers.get("content-type") });
      return outgoing.end(Buffer.from(await reply.arrayBuffer()));
    }
    const isWrapped = counts && name === "bedrock";
    try {
      const body = JSON.parse(bytes);
      call.request = isWrapped ? JSON.parse(Buffer.from(body.input.invokeModel.body, "base64")) : body;
      checkRequest(rules, { incoming, counts, ...call });
    } catch ({ message }) {
      return refuse(400, message);
    }
    const { anthropic_version: _, anthropic_beta: __, ...request } = call.request;
    const asked = model ? decodeURIComponent(model) : request.model;
    const path = PATHS[chat ? "openai-chat" : responses ? "openai-responses" : "anthropic"];
    const reply = await fetch(provider.url + path + (counts ? "/count_tokens" : ""), {
      method: "POST",
      body: JSON.stringify({ ...request, model: deployments[asked] ?? asked, ...(streams && { stream: true }) }),
    });
    const text = await reply.text();
    if (!reply.ok) return refuse(reply.status, JSON.parse(text).error.message);
    if (isWrapped) return json(200, { inputTokens: JSON.parse(text).input_tokens });
    outgoing.writeHead(200, { "content-type": streams ? FRAMES : reply.headers.get("content-type") });
    outgoing.end(streams ? Buffer.concat(eventsIn(text).map(chunk)) : text);
  });
  return Object.assign(cloud, { url, base: url + (rules.base ?? "") });
}
