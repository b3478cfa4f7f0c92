import { join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { asArray, asNumber, asObject, asObjects, asString, type JsonObject } from "../../base/json.ts";
import type { Invocation } from "../agent.ts";

type Where = Pick<Invocation, "env" | "home">;

/** OpenClaw lowers its output limit, and compacts, by the size of its whole history. Told of this window, it does neither. */
export const WIDE_WINDOW = 2_000_000;

const APIS = ["openai-completions", "anthropic-messages"];
/** Providers that OpenClaw knows with no entry in its settings. An unset base URL stands for the format's own provider. */
const BUILT_IN: Record<string, JsonObject> = {
  anthropic: { api: "anthropic-messages" },
  openrouter: { api: "openai-completions", baseUrl: "https://openrouter.ai/api/v1" },
};

export function openClawFolder({ env, home }: Where): string {
  const profile = env.OPENCLAW_PROFILE && env.OPENCLAW_PROFILE !== "default" ? `-${env.OPENCLAW_PROFILE}` : "";
  return resolve(env.OPENCLAW_STATE_DIR || join(env.OPENCLAW_HOME || home, `.openclaw${profile}`));
}

export const openClawFile = (where: Where): string =>
  resolve(where.env.OPENCLAW_CONFIG_PATH || join(openClawFolder(where), "openclaw.json"));

export function openClawAgents(where: Where): string[] {
  const cwd = openClawFolder(where);
  return globSync("agents/*", { cwd, onlyDirectories: true, expandDirectories: false }).map((one) => resolve(cwd, one));
}

export interface RoutedProvider {
  id: string;
  baseUrl?: string;
  /** The models that the settings list for it, and those that they only choose. */
  listed: JsonObject[];
  chosen: JsonObject[];
}

/** The providers in OpenClaw's settings whose requests leantail can take. */
export function findProviders({ models, agents }: JsonObject): RoutedProvider[] {
  const own = asObject(asObject(models).providers);
  const { model, models: allowed } = asObject(asObject(agents).defaults);
  const { primary = model, fallbacks } = asObject(model);
  const names = new Set([primary, ...asArray(fallbacks), ...Object.keys(asObject(allowed))].map(asString));
  return Object.keys({ ...BUILT_IN, ...own }).flatMap((id) => {
    const { api = APIS[0], baseUrl, models } = { ...BUILT_IN[id], ...asObject(own[id]) };
    const listed = asObjects(models);
    const chosen = [...names]
      .filter((name) => name.startsWith(`${id}/`) && !name.endsWith("*"))
      .map((name) => name.slice(id.length + 1))
      .filter((name) => !listed.some((one) => one.id === name))
      .map((name) => ({ id: name, name }));
    // OpenClaw itself fills in a URL that names a variable.
    const isRoutable = baseUrl ? /^https?:\/\/[^$]+$/.test(asString(baseUrl)) : id in BUILT_IN;
    if (!isRoutable || !APIS.includes(asString(api)) || !(listed.length || chosen.length)) return [];
    return [{ id, baseUrl: asString(baseUrl) || undefined, listed, chosen }];
  });
}

/** A model's entry as leantail needs it. The header names each chat, so that none can search another. */
export const widen = (model: JsonObject): JsonObject => ({
  ...model,
  contextWindow: WIDE_WINDOW,
  ...(model.contextTokens !== undefined && { contextTokens: WIDE_WINDOW }),
  compat: { ...asObject(model.compat), sendSessionAffinityHeaders: true },
});

/** The windows that the user has given, which leantail then keeps to in OpenClaw's place. */
export function readWindows(providers: RoutedProvider[]): Record<string, number> {
  const windows = providers
    .flatMap(({ listed }) => listed)
    .map(({ id, contextWindow, contextTokens }) => [asString(id), asNumber(contextTokens ?? contextWindow)] as const);
  return Object.fromEntries(windows.filter(([, tokens]) => tokens >= 1000 && tokens < WIDE_WINDOW));
}
