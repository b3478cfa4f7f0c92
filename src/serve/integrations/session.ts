import { errorMessage } from "../../base/errors.ts";
import { asObject, type JsonObject } from "../../base/json.ts";
import type { Conventions } from "../../core/transcript/conventions.ts";
import { assemble } from "../../engine/assemble.ts";
import { callWork } from "../../engine/library/call-work.ts";
import { type EngineOptions, engineFor } from "../../engine/library/share-engine.ts";
import { checkUser } from "../../engine/library/user-sessions.ts";
import { observeUsage } from "../../engine/observe.ts";
import { appCaller } from "../../engine/reach/caller.ts";
import { namedReach } from "../../engine/reach/reach.ts";
import { runModelsTool, runTool, TOOLS, type ToolUse, toolsUnder, UNKNOWN_CALLER } from "../../engine/recall/tools.ts";
import { codecFor, type MessageFormat } from "../../formats/index.ts";
import { readRefusal } from "../../formats/shared/refusals.ts";
import { PendingCalls, type ToolCall } from "./pending-calls.ts";
import { type CallOptions, readCallOptions } from "./whose-call.ts";

/** Its `sessionId` and `user` hold for each call that does not name its own. */
export type IntegrationOptions = EngineOptions & CallOptions;

/** What a framework says of one call. `given` is what the app put under the key `leantail`, and `label` the framework's own. */
export interface Named {
  given?: unknown;
  label?: string;
}

const isRecallTool = (name?: string) => TOOLS.some((tool) => tool.name === name);

/** What the middleware and the tools of every framework do. */
export function integrate(format: MessageFormat, options: IntegrationOptions, conventions: Conventions) {
  const usual = { sessionId: options.sessionId, user: "user" in options ? checkUser(options.user) : undefined };
  const engine = engineFor(options, conventions);
  const { store } = engine;
  const { readUsage } = codecFor(format);
  const pending = new PendingCalls();
  let hasSeveralCallers = false;
  function identify({ given, label }: Named) {
    const { sessionId = label, user } = { ...usual, ...readCallOptions(given) };
    hasSeveralCallers ||= given !== undefined;
    return appCaller(sessionId, user);
  }
  return {
    close: engine.close,
    definitions: toolsUnder(engine.config),
    /** Hands the request's view to `send`. If the provider refuses leantail's cache marks, it does so once more without them. */
    async sendView<Request extends JsonObject, Reply>(
      request: Request,
      { signal, ...named }: Named & { signal?: AbortSignal },
      send: (view: Request) => Reply | PromiseLike<Reply>,
    ) {
      const caller = identify(named);
      const call = { format, request, caller, wayIn: "framework", signal } as const;
      let { view } = await assemble(engine, { ...call, kind: "main" });
      const work = callWork(engine);
      work.indexIfWaiting(view.sessionId);
      async function sendWithoutMarks(error: unknown) {
        if (readRefusal(errorMessage(error))?.of !== "marks") throw error;
        const [refused, correction] = [JSON.stringify(view.request), { refusesMarks: true }];
        ({ view } = await assemble(engine, { ...call, kind: "repair", correction, placedIn: view.sessionId }));
        if (JSON.stringify(view.request) === refused) throw error;
        const sessionId = caller.label ?? view.sessionId;
        engine.emit?.({ type: "repair", sessionId, user: caller.user, of: "marks", isGuess: false });
        return send(view.request);
      }
      const reply = await (async () => send(view.request))().catch(sendWithoutMarks).catch(work.fail);
      return {
        reply,
        /** It must be ended where a reply breaks off. `observe` ends it otherwise. */
        work,
        observe: (usage: unknown) =>
          observeUsage(engine, { view, usage: readUsage(asObject(usage)) }).finally(work.end),
        /** The id for a call in the reply. It is the model's own, unless a recall of another chat waits under that. */
        claimId: (id: string, name: string) => (isRecallTool(name) ? pending.claim(id) : id),
        /** Told of each tool call in the reply, before the framework runs it. */
        noteCall(made: ToolCall & { name?: string }) {
          if (isRecallTool(made.name)) pending.add(made, view.sessionId);
        },
      };
    },
    /** `named` is unset where the framework does not tell a tool what it told the model's call. */
    async runTool({ id, named, ...use }: ToolUse & ToolCall & { named?: Named }) {
      const sessionId = pending.take({ id, input: use.input });
      const { label, user } = identify(named ?? {});
      if (label !== undefined && (named || !hasSeveralCallers))
        return runTool(engine, () => namedReach(store, { user, names: [label] }), use);
      return sessionId ? runModelsTool(engine, [sessionId], use) : UNKNOWN_CALLER;
    },
  };
}
