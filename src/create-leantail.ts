import { CONVENTIONS } from "./agents/traits.ts";
import { createCalls } from "./engine/library/create-calls.ts";
import type { Leantail } from "./engine/library/leantail.ts";
import { ENGINE } from "./engine/library/share-engine.ts";
import { checkUser } from "./engine/library/user-sessions.ts";
import { type LeantailOptions, openEngine } from "./engine/open-engine.ts";

/**
 * @example
 * const lean = await createLeantail({ store: "agent.db" });
 * const view = await lean.assemble({ format: "anthropic", request: { ...request, tools: lean.tools("anthropic") } });
 * const reply = await client.messages.create(view.request);
 * await lean.observe(view, { usage: reply.usage });
 */
export async function createLeantail(options: LeantailOptions = {}): Promise<Leantail> {
  const engine = await openEngine(options, CONVENTIONS);
  const forUser = (user: string) => createCalls(engine, checkUser(user));
  return Object.assign(createCalls(engine), { forUser, close: engine.close, [ENGINE]: engine });
}
