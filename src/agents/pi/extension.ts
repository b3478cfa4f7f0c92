import type { ToolDefinition } from "../../formats/codec.ts";
import { askForWiring } from "../run/ask-for-wiring.ts";

// pi loads this file as an extension, because pi has no MCP client and no environment variable for a base URL. The file
// runs in pi's process, so it imports no library.

/** What `leantail run` passes in LEANTAIL_PI. */
export interface PiWiring {
  baseUrls: [provider: string, url: string][];
  mcpUrl?: string;
  tools: ToolDefinition[];
}

interface Content {
  type: string;
  text?: string;
}

/** The part of pi's extension API that is used here. */
interface Pi {
  on(
    event: "session_start",
    handler: (event: unknown, context: { sessionManager: { getSessionId(): string } }) => void,
  ): void;
  registerProvider(name: string, settings: { baseUrl: string }): void;
  registerTool(
    tool: ToolDefinition & {
      label: string;
      execute(id: string, input: unknown, signal?: AbortSignal): Promise<{ content: Content[]; details: object }>;
    },
  ): void;
}

export default function leantail(pi: Pi): void {
  connect(pi, JSON.parse(process.env.LEANTAIL_PI ?? ""));
}

/** What the file that `leantail install pi` writes calls. */
export async function installed(pi: Pi, hook: string[]): Promise<void> {
  const { LEANTAIL_PI: wiring } = await askForWiring(hook);
  if (wiring) connect(pi, JSON.parse(wiring));
}

function connect(pi: Pi, { baseUrls, mcpUrl, tools }: PiWiring): void {
  const route = (label: string) => {
    for (const [provider, url] of baseUrls)
      pi.registerProvider(provider, {
        baseUrl: url.replace(/(?<=^http:\/\/127\.0\.0\.1:\d+)\/(r|installed)\/[\w-]+/, `$&${label}`),
      });
  };
  route("");
  // Registering a header would make pi forget a key that the user set in models.json, so the session goes in the URL.
  pi.on("session_start", (_, { sessionManager }) => route(`/s/${sessionManager.getSessionId()}`));
  if (!mcpUrl) return;
  for (const tool of tools) {
    pi.registerTool({
      ...tool,
      label: tool.name,
      async execute(id, input, signal) {
        const reply = await fetch(mcpUrl, {
          method: "POST",
          headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
          body: JSON.stringify({
            jsonrpc: "2.0",
            id,
            method: "tools/call",
            params: { name: tool.name, arguments: input },
          }),
          signal,
        });
        const { result, error } = (await reply.json()) as {
          result?: { content: Content[]; isError: boolean };
          error?: Error;
        };
        if (!result || result.isError) throw new Error(result?.content[0]?.text ?? error?.message);
        return { content: result.content.filter(({ type }) => type === "text" || type === "image"), details: {} };
      },
    });
  }
}
