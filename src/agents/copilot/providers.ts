import { join } from "node:path";
import { asObjects, asString, type JsonObject } from "../../base/json.ts";
import { readTokens } from "../agent.ts";
import type { Place } from "../install/recipe.ts";
import { copilotFolder } from "./session.ts";
import { copilotTraits } from "./traits.ts";

export const providersFile = (where: Place): string =>
  where.env.COPILOT_PROVIDERS_CONFIG?.trim() || join(copilotFolder(where), "providers.json");

/** For Azure, Copilot adds `/openai/v1` to a base URL that lacks it, as leantail's does. So the upstream goes without. */
export const toUpstream = (type: unknown, baseUrl: unknown): string =>
  type === "azure" ? asString(baseUrl).replace(/\/openai(\/v1)?\/?$/, "") : asString(baseUrl);

export const listProviders = ({ providers }: JsonObject): { name: string; baseUrl: string }[] =>
  asObjects(providers)
    .map(({ name, type, baseUrl }) => ({ name: asString(name), baseUrl: toUpstream(type, baseUrl) }))
    .filter(({ name, baseUrl }) => name && baseUrl);

/** The size at which Copilot compacts, for each model whose limit the file gives. */
export function readCompactionPoints({ models }: JsonObject): Record<string, number> | undefined {
  const points = asObjects(models).flatMap(({ id, wireModel, maxPromptTokens }) => {
    const limit = readTokens(maxPromptTokens);
    return limit ? [[asString(wireModel ?? id), limit * (copilotTraits.compacts?.share ?? 1)] as const] : [];
  });
  return points.length ? Object.fromEntries(points) : undefined;
}
