import { jsonSchema, type LanguageModelMiddleware, type ToolSet, tool } from "ai";
import { asArray, asObject, asString, isObject, tryParse } from "../../base/json.ts";
import type { Conventions } from "../../core/transcript/conventions.ts";
import type { ToolResult } from "../../engine/recall/tools.ts";
import { type IntegrationOptions, integrate } from "./session.ts";

type Call = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];
type Prompt = Call["params"]["prompt"];

export interface LeantailAiSdk {
  /** For `wrapLanguageModel`. */
  middleware: LanguageModelMiddleware;
  /** `session_search` and `session_recall`. If the model is not given these, the view does not tell it to call them. */
  tools: ToolSet;
  close(): Promise<void>;
}

function toBase64(data: unknown): unknown {
  if (data instanceof Uint8Array) return Buffer.from(data).toString("base64");
  // AI SDK 7 wraps the bytes.
  return isObject(data) && data.type === "data" ? { ...data, data: toBase64(data.data) } : data;
}

function withBase64Files(value: unknown): unknown {
  if (!isObject(value)) return value;
  const { type, data, output } = value;
  if (type === "file" || type === "reasoning-file") return { ...value, data: toBase64(data) };
  if (!isObject(output) || output.type !== "content") return value;
  return { ...value, output: { ...output, value: asArray(output.value).map(withBase64Files) } };
}

/** Converts files given as bytes to base64. Providers accept both forms, but the store can hold only JSON. */
const withBase64 = (prompt: Prompt) =>
  prompt.map((message) =>
    message.role === "system" ? message : { ...message, content: message.content.map(withBase64Files) },
  ) as Prompt;

type Sent = Awaited<ReturnType<ReturnType<typeof integrate>["sendView"]>>;

/** A tool learns whose call it runs from the call's id, which some servers give to every chat. This passes a reply's parts on with ids of their own. */
function followCalls({ claimId, noteCall }: Sent) {
  const streaming = new Map<string, string>();
  return <Part extends { type: string }>(part: Part): Part => {
    const { id, toolCallId = id, toolName, input } = asObject(part);
    const [given, name] = [asString(toolCallId), asString(toolName)];
    if (part.type === "tool-input-start") streaming.set(given, claimId(given, name));
    if (part.type.startsWith("tool-input-")) return { ...part, id: streaming.get(given) ?? id };
    if (part.type !== "tool-call") return part;
    const own = streaming.get(given) ?? claimId(given, name);
    streaming.delete(given);
    noteCall({ id: own, name, input: tryParse(asString(input).trim() || "{}") });
    return { ...part, toolCallId: own };
  };
}

export function createAiSdk(options: IntegrationOptions, conventions: Conventions): LeantailAiSdk {
  const { sendView, runTool, close, definitions } = integrate("ai-sdk", options, conventions);
  function lean<Reply>({ params, model }: Call, send: (sent: Call["params"]) => PromiseLike<Reply>) {
    // A gateway is sent the options of every provider, so ours are taken out.
    const { leantail: given, ...providerOptions } = params.providerOptions ?? {};
    return sendView(
      {
        ...params,
        ...(given && { providerOptions }),
        prompt: withBase64(params.prompt),
        model: model.modelId,
        provider: model.provider,
      },
      { given, signal: params.abortSignal },
      ({ model: _model, provider: _provider, ...sent }) => send(sent),
    );
  }

  const middleware: LanguageModelMiddleware = {
    specificationVersion: "v3",
    async wrapGenerate(call) {
      const answered = await lean(call, (sent) => call.model.doGenerate(sent));
      const { reply: result, observe } = answered;
      const content = result.content.map(followCalls(answered));
      await observe(result.usage);
      return { ...result, content };
    },
    async wrapStream(call) {
      const answered = await lean(call, (sent) => call.model.doStream(sent));
      const { reply: result, observe, work } = answered;
      const follow = followCalls(answered);
      const source = result.stream.getReader();
      async function read() {
        const next = await source.read();
        if (next.value?.type === "finish") await observe(next.value.usage);
        return next;
      }
      const stream: typeof result.stream = new ReadableStream({
        async pull(controller) {
          const { done, value } = await read().catch(work.fail);
          if (!done) return controller.enqueue(follow(value));
          await work.end();
          controller.close();
        },
        cancel: (reason) => source.cancel(reason).finally(work.end),
      });
      return { ...result, stream };
    },
  };

  const tools = definitions.map(({ name, description, parameters }) => [
    name,
    tool<object, ToolResult>({
      description,
      inputSchema: jsonSchema<object>(parameters),
      execute: (input, { toolCallId }) => runTool({ name, input, id: toolCallId }),
      toModelOutput({ output: { text, media, isError } }) {
        if (!media) return { type: isError ? "error-text" : "text", value: text };
        const type = media.mediaType.startsWith("image/") ? "image-data" : "file-data";
        return {
          type: "content",
          value: [
            { type: "text", text },
            { type, ...media },
          ],
        };
      },
    }),
  ]);
  return { middleware, tools: Object.fromEntries(tools), close };
}
