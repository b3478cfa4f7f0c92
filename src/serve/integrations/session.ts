import { errorMessage } from "../../base/errors.ts";
import { asObject, type JsonObject } from "../../base/json.ts";
import type { Conventions } from "../../core/transcript/conventions.ts";
import { assemble } from "../../engine/assemble.ts";
import { observeUsage } from "../../engine/observe.ts";
import { type LeantailOptions, lazyEngine } from "../../engine/open-engine.ts";
import { appCaller } from "../../engine/reach/caller.ts";
import { namedReach } from "../../engine/reach/reach.ts";
import { runModelsTool, runTool, TOOLS, type ToolUse, UNKNOWN_CALLER } from "../../engine/recall/tools.ts";
import { codecFor, type MessageFormat } from "../../formats/index.ts";
import { readRefusal } from "../../formats/shared/refusals.ts";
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
    /** Hands the request's view to `send`. If the provider refuses leantail's cache marks, it does so once more without them. */
    async sendView<Request extends JsonObject, Reply>(
      request: Request,
      { label, signal }: { label?: string; signal?: AbortSignal },
      send: (view: Request) => Reply | PromiseLike<Reply>,
    ) {
      const caller = identify(label);
      const call = { format, request, caller, wayIn: "framework", signal } as const;
      let { view } = await assemble(engine, { ...call, kind: "main" });
      let reply: Reply;
      try {
        reply = await send(view.request);
      } catch (error) {
        if (readRefusal(errorMessage(error))?.of !== "marks") throw error;
        const [refused, correction] = [JSON.stringify(view.request), { refusesMarks: true }];
        ({ view } = await assemble(engine, { ...call, kind: "repair", correction, placedIn: view.sessionId }));
        if (JSON.stringify(view.request) === refused) throw error;
        reply = await send(view.request);
      }
      return {
        reply,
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
