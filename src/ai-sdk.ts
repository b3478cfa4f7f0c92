import { CONVENTIONS } from "./agents/traits.ts";
import { createAiSdk, type LeantailAiSdk } from "./serve/integrations/ai-sdk.ts";
import type { IntegrationOptions } from "./serve/integrations/session.ts";

export type { LeantailAiSdk };

/**
 * @example
 * const lean = leantail({ sessionId });
 * await generateText({ model: wrapLanguageModel({ model, middleware: lean.middleware }), tools: { ...tools, ...lean.tools }, messages });
 */
export const leantail = (options: IntegrationOptions = {}): LeantailAiSdk => createAiSdk(options, CONVENTIONS);
