import { isObject } from "../../base/json.ts";

// The definition of a tool can hold the credentials of an MCP server or a container that the provider calls.
const SECRETS = ["authorization", "authorization_token", "headers", "server_url", "container", "environment", "args"];
/** Under these, such a name is only a parameter of the tool. */
const SCHEMAS = [
  "parameters",
  "parametersJsonSchema",
  "input_schema",
  "inputSchema",
  "output_schema",
  "input_examples",
];

function cleaned(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(cleaned);
  if (!isObject(value) || typeof value.toJSON === "function") return value;
  const kept = Object.entries(value).filter(([key]) => !SECRETS.includes(key));
  return Object.fromEntries(kept.map(([key, child]) => [key, SCHEMAS.includes(key) ? child : cleaned(child)]));
}

/** A request, or an item of its history, as it may be stored. */
export function withoutToolSecrets<Holder>(holder: Holder): Holder {
  return isObject(holder) && Array.isArray(holder.tools) ? { ...holder, tools: cleaned(holder.tools) } : holder;
}
