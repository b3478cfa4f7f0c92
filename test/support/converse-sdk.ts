import { Readable } from "node:stream";
import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { FetchHttpHandler } from "@smithy/fetch-http-handler";

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

/** AWS's own client. It is given everything that it would otherwise look for. With a key it sends that, and else it signs. */
export function bedrockClient(endpoint, { apiKey, fetch: customFetch, ...more } = {}) {
  return new BedrockRuntimeClient({
    endpoint,
    region: "us-east-1",
    defaultsMode: "standard",
    maxAttempts: 1,
    credentials: { accessKeyId: "AKIDCLIENT", secretAccessKey: "client-dummy" },
    token: { token: apiKey ?? "unused" },
    authSchemePreference: [apiKey ? "httpBearerAuth" : "sigv4"],
    // Its own handler speaks HTTP/2, which the proxy takes and the scripted servers do not.
    requestHandler: customFetch && new FetchHttpHandler({ customFetch }),
    ...more,
  });
}

/** The SDK takes bytes where the wire has base64. */
export function withBytes(value, key = "") {
  if (typeof value === "string") return key === "bytes" ? new Uint8Array(Buffer.from(value, "base64")) : value;
  if (Array.isArray(value)) return value.map((item) => withBytes(item));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, withBytes(child, name)]));
}

export const listEvents = (stream) => Readable.from(stream).toArray();

/** Joins a stream as an app does. It throws unless the stream is one message, whose blocks are numbered in order. */
async function joinStream(stream) {
  const [events, blocks] = [await listEvents(stream), []];
  const names = events.flatMap(Object.keys).join(" ");
  if (!/^messageStart (contentBlock\w+ )*messageStop metadata$/.test(names))
    throw new Error(`not one message: ${names}`);
  for (const event of events.slice(1, -2)) {
    const [{ contentBlockIndex: index, start, delta = {} }] = Object.values(event);
    if (index !== blocks.length && index !== blocks.length - 1) throw new Error(`block ${index} is out of order`);
    blocks[index] ??= { call: start?.toolUse, text: "", json: "" };
    const block = blocks[index];
    block.text += delta.text ?? "";
    block.json += delta.toolUse?.input ?? "";
    if (delta.reasoningContent) block.thought = { ...block.thought, ...delta.reasoningContent };
  }
  const content = blocks.map(({ call, text, json, thought }) => {
    if (call) return { toolUse: { ...call, input: JSON.parse(json) } };
    return thought ? { reasoningContent: { reasoningText: thought } } : { text };
  });
  return {
    output: { message: { role: "assistant", content } },
    ...events.at(-2).messageStop,
    ...events.at(-1).metadata,
  };
}

export async function converse(client, { model, ...request }, streamed) {
  const input = { modelId: model, ...withBytes(request) };
  if (!streamed) return client.send(new ConverseCommand(input));
  return joinStream((await client.send(new ConverseStreamCommand(input))).stream);
}

export function converseSdk(url, { apiKey, fetch, defaultHeaders }) {
  const client = bedrockClient(url, { apiKey, fetch });
  const addHeaders = (next) => (call) => {
    Object.assign(call.request.headers, defaultHeaders);
    return next(call);
  };
  client.middlewareStack.add(addHeaders, { step: "build" });
  return async (request, streamed) => {
    const { output, usage } = await converse(client, request, streamed);
    const { content } = output.message;
    return {
      items: [output.message],
      ids: content.flatMap(({ toolUse }) => toolUse?.toolUseId ?? []),
      text: content.map(({ text }) => text).join(""),
      tokens: usage.totalTokens - usage.outputTokens,
    };
  };
}
