import { toJsonSchema } from "@langchain/core/utils/json_schema";
import {
  type AgentMiddleware,
  AIMessage,
  type BaseMessage,
  createMiddleware,
  HumanMessage,
  SystemMessage,
  ToolMessage,
  type ToolRuntime,
  tool,
} from "langchain";
import { asArray, asObject, asString, isObject, type JsonObject } from "../../base/json.ts";
import { oncePerObject } from "../../base/once-per-value.ts";
import type { Conventions } from "../../core/transcript/conventions.ts";
import { type IntegrationOptions, integrate, type Named } from "./session.ts";

export type LeantailMiddleware = AgentMiddleware & { close(): Promise<void> };

const FIELDS = [
  "type",
  "id",
  "name",
  "content",
  "tool_calls",
  "invalid_tool_calls",
  "tool_call_id",
  "status",
  "additional_kwargs",
  "response_metadata",
];

const toPlainFields = (message: BaseMessage): JsonObject =>
  Object.fromEntries(FIELDS.map((key) => [key, asObject(message)[key]]));

function readRun(runtime: unknown): Named {
  const { context, configurable } = asObject(runtime);
  const { leantail, thread_id } = asObject(configurable);
  return { given: asObject(context).leantail ?? leantail, label: String(thread_id ?? "") || undefined };
}

function toLangChainMessage({ type, ...fields }: JsonObject): BaseMessage {
  if (type === "ai") return new AIMessage(fields);
  if (type === "system") return new SystemMessage(fields);
  return type === "tool"
    ? new ToolMessage({ ...fields, tool_call_id: asString(fields.tool_call_id) })
    : new HumanMessage(fields);
}

/** Reads a model's settings. A model that was created from a name keeps them in `_defaultConfig`. */
function readModelSettings(model: unknown): JsonObject {
  const own = { ...asObject(asObject(model)._defaultConfig), ...asObject(model) };
  const name = own.model ?? own.modelName;
  // A model that was created from a name alone is Anthropic's if the name is.
  const named = own._defaultConfig && (own.modelProvider ?? (asString(name).startsWith("claude") && "anthropic"));
  const modelType = named || asArray(own.lc_namespace).at(-1);
  const thinking = own.thinking ?? asObject(own.additionalModelRequestFields).thinking;
  return { model: name, modelType, maxTokens: own.maxTokens, thinking };
}

const toParameters = oncePerObject((schema: Parameters<typeof toJsonSchema>[0] & object) => toJsonSchema(schema));

/** All that a provider is sent of a tool, since all of it takes room. One that is no LangChain tool is sent as it is. */
function describeTool(given: unknown): JsonObject {
  const { name, description, schema, extras, invoke } = asObject(given);
  if (!invoke && !schema) return { name: asObject(asObject(given).function).name, ...asObject(given) };
  const { providerToolDefinition, ...more } = asObject(extras);
  if (isObject(providerToolDefinition)) return { name, ...more, ...providerToolDefinition };
  return { name, description, parameters: isObject(schema) ? toParameters(schema) : undefined, ...more };
}

export function createLangChainMiddleware(options: IntegrationOptions, conventions: Conventions): LeantailMiddleware {
  const { sendView, runTool, close, definitions } = integrate("langchain", options, conventions);
  const tools = definitions.map(({ name, description, parameters: schema }) =>
    tool(
      async (input, runtime: ToolRuntime) => {
        const { toolCallId } = runtime;
        const { text, media, isError } = await runTool({ name, input, id: toolCallId, named: readRun(runtime) });
        // The error is returned, not thrown: if other middleware wraps tool calls, a throw would end the whole run.
        if (isError) return new ToolMessage({ content: text, tool_call_id: toolCallId, name, status: "error" });
        if (!media?.mediaType.startsWith("image/")) return text;
        return [
          { type: "text", text },
          { type: "image_url", image_url: { url: `data:${media.mediaType};base64,${media.data}` } },
        ];
      },
      { name, description, schema },
    ),
  );

  const middleware = createMiddleware({
    name: "leantail",
    tools,
    async wrapModelCall(call, handler) {
      const originals = new Map(call.messages.map((message) => [toPlainFields(message), message]));
      const { systemMessage, modelSettings } = call;
      const { reply, observe, noteCall } = await sendView(
        {
          ...readModelSettings(call.model),
          cache_control: modelSettings?.cache_control,
          system: systemMessage.text,
          systemContent: systemMessage.content,
          tools: call.tools.map(describeTool),
          messages: [...originals.keys()],
        },
        { ...readRun(call.runtime), signal: call.runtime.signal },
        ({ messages, systemContent: content, cache_control }) =>
          handler({
            ...call,
            messages: messages.map((fields) => originals.get(fields) ?? toLangChainMessage(fields)),
            ...(content !== systemMessage.content && { systemMessage: new SystemMessage({ content }) }),
            ...(cache_control !== undefined && { modelSettings: { ...modelSettings, cache_control } }),
          }),
      );
      for (const made of reply.tool_calls ?? []) noteCall({ ...made, input: made.args });
      await observe(reply.usage_metadata);
      return reply;
    },
  });
  return Object.assign(middleware, { close });
}
