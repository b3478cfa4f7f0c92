import { CONVENTIONS } from "./agents/traits.ts";
import { createAiSdk, type LeantailAiSdk } from "./serve/integrations/ai-sdk.ts";
import type { IntegrationOptions } from "./serve/integrations/session.ts";

export type { CallOptions } from "./serve/integrations/whose-call.ts";
export type { IntegrationOptions, LeantailAiSdk };

/**
 * @example
 * const { middleware, tools } = leantail({ engine: await createLeantail({ store }) });
 * const providerOptions = { leantail: { sessionId, user } };
 * await generateText({ model: wrapLanguageModel({ model, middleware }), tools, messages, providerOptions });
 */
export const leantail = (options: IntegrationOptions = {}): LeantailAiSdk => createAiSdk(options, CONVENTIONS);
