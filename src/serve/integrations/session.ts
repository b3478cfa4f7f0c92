import { asObject, type JsonObject } from "../../base/json.ts";
import type { Conventions } from "../../core/transcript/conventions.ts";
import { assemble } from "../../engine/assemble.ts";
import { observeUsage } from "../../engine/observe.ts";
import { type LeantailOptions, lazyEngine } from "../../engine/open-engine.ts";
import { appCaller } from "../../engine/reach/caller.ts";
import { namedReach } from "../../engine/reach/reach.ts";
import { runModelsTool, runTool, TOOLS, type ToolUse, UNKNOWN_CALLER } from "../../engine/recall/tools.ts";
import { codecFor, type MessageFormat } from "../../formats/index.ts";
import { PendingCalls } from "./pending-calls.ts";

export interface IntegrationOptions extends LeantailOptions {
  /** A label, under which a model may search all branches. Without it, a model reaches only the history that it is sent with. */
  sessionId?: string;
  /** The end user, whose sessions are closed to every other. */
  user?: string;
}

/** What the middleware and the tools of every framework do. */
export function integrate(format: MessageFormat, options: IntegrationOptions, conventions: Conventions) {
  const engine = lazyEngine(options, conventions);
  const { store } = engine;
  const { readUsage } = codecFor(format);
  const pending = new PendingCalls();
  const identify = (label: string | undefined) => appCaller(options.sessionId ?? label, options.user);
  return {
    close: engine.close,
    async view<Request extends JsonObject>(
      request: Request,
      { label, signal }: { label?: string; signal?: AbortSignal },
    ) {
      const caller = identify(label);
      const { view } = await assemble(engine, { format, request, caller, kind: "main", wayIn: "framework", signal });
      return {
        request: view.request,
        observe: (usage: unknown) => observeUsage(engine, { view, usage: readUsage(asObject(usage)) }),
        /** Told of each tool call in the reply, before the framework runs it. */
        noteCall({ id, name }: { id?: string; name?: string }) {
          if (id && caller.label === undefined && TOOLS.some((tool) => tool.name === name))
            pending.add(id, view.sessionId);
        },
      };
    },
    async runTool({ callId, label: given, ...use }: ToolUse & { callId: string; label?: string }) {
      const { label, user } = identify(given);
      if (label !== undefined) return runTool(engine, () => namedReach(store, { user, names: [label] }), use);
      const sessionId = pending.take(callId);
      return sessionId ? runModelsTool(engine, [sessionId], use) : UNKNOWN_CALLER;
    },
  };
}
