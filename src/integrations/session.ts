import { assemble } from "../engine/assemble.ts";
import { observeUsage } from "../engine/observe.ts";
import { type LeantailOptions, lazyEngine } from "../engine/open-engine.ts";
import { codecFor, type MessageFormat, readRequest } from "../formats/index.ts";
import { runTool } from "../recall/tools.ts";
import { buildTranscript } from "../transcript/build-transcript.ts";
import { nameSession } from "../transcript/transcript.ts";
import { asObject, type JsonObject } from "../util/json.ts";

export interface IntegrationOptions extends LeantailOptions {
  /** What a model's search may reach. Without it, a session is named by its first message and first reply. */
  sessionId?: string;
}

/** A framework hands its middleware and its tools the history in forms that differ in their media, so the name leaves media out. */
function nameByHistory(format: MessageFormat, history: unknown[]): string {
  const conversation = readRequest(format, { [codecFor(format).historyKey]: history });
  const opening = conversation.messages.slice(
    0,
    conversation.messages.findIndex(({ role }) => role === "assistant") + 1 || undefined,
  );
  const messages = opening.map((message) => ({
    ...message,
    parts: message.parts.filter(({ kind }) => kind === "text" || kind === "call"),
  }));
  return nameSession(buildTranscript({ ...conversation, messages })).name;
}

/** What the middleware and the tools of every framework do. */
export function integrate(format: MessageFormat, options: IntegrationOptions) {
  const engine = lazyEngine(options);
  const { historyKey, readUsage } = codecFor(format);
  const chooseSessionId = (history: unknown[], label: string | undefined) =>
    options.sessionId ?? label ?? nameByHistory(format, history);
  return {
    close: engine.close,
    async view<Request extends JsonObject>(
      request: Request,
      { label, signal }: { label?: string; signal?: AbortSignal },
    ) {
      const sessionId = chooseSessionId(request[historyKey] as unknown[], label);
      const { view } = await assemble(engine, { format, request, sessionId, kind: "main", wayIn: "framework", signal });
      return {
        request: view.request,
        observe: (usage: unknown) => observeUsage(engine, { view, usage: readUsage(asObject(usage)) }),
      };
    },
    /** `history` is what the model had when it made the call. */
    async runTool({
      name,
      input,
      history,
      label,
    }: {
      name: string;
      input: unknown;
      history: unknown[];
      label?: string;
    }) {
      return runTool(engine.store, { name, input, sessionId: chooseSessionId(history, label) });
    },
  };
}
