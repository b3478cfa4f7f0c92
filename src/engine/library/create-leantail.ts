import { type LeantailOptions, openEngine } from "../open-engine.ts";
import { createCalls } from "./create-calls.ts";
import type { Leantail } from "./leantail.ts";
import { checkUser } from "./user-sessions.ts";

/**
 * @example
 * const lean = await createLeantail({ store: "agent.db" });
 * const view = await lean.assemble({ format: "anthropic", request });
 * const reply = await client.messages.create(view.request);
 * await lean.observe(view, { usage: reply.usage });
 */
export async function createLeantail(options: LeantailOptions = {}): Promise<Leantail> {
  const engine = await openEngine(options);
  return { ...createCalls(engine), forUser: (user) => createCalls(engine, checkUser(user)), close: engine.close };
}
