import { asObject, asObjects, asString, type JsonObject } from "../base/json.ts";
import { estimateTokens } from "../core/transcript/tokens.ts";
import { declarationsIn } from "./gemini/settings.ts";

export interface ToolDefinition {
  /** With its namespace, as a call names it. */
  name: string;
  tokens: number;
}

function listDefinitions(tool: JsonObject, prefix = ""): ToolDefinition[] {
  if (tool.defer_loading) return [];
  const declared = declarationsIn([tool]);
  if (declared.length) return declared.flatMap((one) => listDefinitions(one));
  const name = prefix + asString(asObject(tool.function ?? tool.toolSpec ?? tool).name);
  if (tool.type === "namespace") return asObjects(tool.tools).flatMap((one) => listDefinitions(one, `${name}__`));
  return name ? [{ name, tokens: estimateTokens(JSON.stringify(tool)) }] : [];
}

/** The named tools of a request in any format. One that is loaded only on demand takes no room, and is left out. */
export function readToolDefinitions(request: JsonObject): ToolDefinition[] {
  const tools = request.tools ?? asObject(request.toolConfig ?? request.config).tools;
  return asObjects(tools).flatMap((tool) => listDefinitions(tool));
}
