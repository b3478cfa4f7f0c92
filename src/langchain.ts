import { CONVENTIONS } from "./agents/traits.ts";
import { createLangChainMiddleware, type LeantailMiddleware } from "./serve/integrations/langchain.ts";
import type { IntegrationOptions } from "./serve/integrations/session.ts";

export type { CallOptions } from "./serve/integrations/whose-call.ts";
export type { IntegrationOptions, LeantailMiddleware };

/**
 * Agent middleware that brings the recall tools. It changes what the model is sent, and never the graph's state.
 *
 * @example
 * const agent = createAgent({ model, tools, middleware: [leantailMiddleware({ engine })] });
 * await agent.invoke({ messages }, { configurable: { leantail: { sessionId, user } } });
 */
export const leantailMiddleware = (options: IntegrationOptions = {}): LeantailMiddleware =>
  createLangChainMiddleware(options, CONVENTIONS);
