import { asObject, type JsonObject } from "../../base/json.ts";
import { CLOUDS, type CloudName } from "../../formats/providers/clouds.ts";
import { hasSecret } from "../../serve/proxy/signing-secret.ts";
import type { CloudUse, Env } from "../agent.ts";
import { readManagedSettings } from "./managed.ts";

/** The variables with which Claude Code is put on a cloud. There it ignores ANTHROPIC_BASE_URL. */
interface Mode {
  name: CloudName;
  flag: string;
  baseUrl: string;
  /** What follows the origin in the usual base URL, where a gateway's would have it too. */
  path?: string;
  /** It signs for AWS, unless it has this key or is told to skip that. */
  aws?: { key: string; skip: string };
  /** Another way to name the base URL. One that `conflicts` may not be set beside ours. */
  other?: { variable: string; toUrl(value: string): string; conflicts?: boolean };
}

const MODES: Mode[] = [
  {
    name: "bedrock",
    flag: "CLAUDE_CODE_USE_BEDROCK",
    baseUrl: "ANTHROPIC_BEDROCK_BASE_URL",
    aws: { key: "AWS_BEARER_TOKEN_BEDROCK", skip: "CLAUDE_CODE_SKIP_BEDROCK_AUTH" },
    other: { variable: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", toUrl: String },
  },
  {
    name: "mantle",
    flag: "CLAUDE_CODE_USE_MANTLE",
    baseUrl: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
    aws: { key: "AWS_BEARER_TOKEN_BEDROCK", skip: "CLAUDE_CODE_SKIP_MANTLE_AUTH" },
  },
  {
    name: "anthropic-aws",
    flag: "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    baseUrl: "ANTHROPIC_AWS_BASE_URL",
    aws: { key: "ANTHROPIC_AWS_API_KEY", skip: "CLAUDE_CODE_SKIP_ANTHROPIC_AWS_AUTH" },
  },
  { name: "vertex", flag: "CLAUDE_CODE_USE_VERTEX", baseUrl: "ANTHROPIC_VERTEX_BASE_URL", path: "/v1" },
  {
    name: "foundry",
    flag: "CLAUDE_CODE_USE_FOUNDRY",
    baseUrl: "ANTHROPIC_FOUNDRY_BASE_URL",
    other: {
      variable: "ANTHROPIC_FOUNDRY_RESOURCE",
      toUrl: (resource) => `https://${resource}.services.ai.azure.com/anthropic`,
      conflicts: true,
    },
  },
];

/** Clouds that Claude Code knows, and leantail does not. */
const OTHER_FLAGS = ["CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD"];

const isOn = (value = "") => /^(1|true|yes|on)$/i.test(value.trim());

/** A layer's variables. Where it has a secret of leantail's, it is leantail that has turned signing off. */
function readVariables(layer: JsonObject): Env {
  const env: Env = Object.fromEntries(
    Object.entries(asObject(layer.env)).map(([name, value]) => [name, String(value)]),
  );
  for (const { baseUrl, aws } of MODES) if (aws && hasSecret(env[baseUrl] ?? "")) delete env[aws.skip];
  return env;
}

function describeUse({ name, baseUrl, path, aws, other }: Mode, env: Env): CloudUse {
  const signs = Boolean(aws && !env[aws.key] && !isOn(env[aws.skip]));
  const named = other && env[other.variable];
  return {
    name,
    baseUrl: env[baseUrl] || (named ? other.toUrl(named) : undefined),
    path,
    signs,
    variablesFor: (url) => ({
      [baseUrl]: url,
      ...(aws && signs && { [aws.skip]: "1" }),
      ...(named && other.conflicts && { [other.variable]: "" }),
    }),
  };
}

/**
 * The clouds that Claude Code is on, by its environment and its layers of settings, the weakest first. Where one of them
 * cannot be routed, there are none, and `bypass` says why.
 */
export function findClaudeClouds(
  shell: Env,
  layers: JsonObject[],
): { clouds: CloudUse[]; variables: Env; bypass?: string } {
  const managed = readManagedSettings(shell);
  const all = [{ env: shell }, ...layers, ...managed.map(({ settings }) => settings)];
  const variables: Env = Object.assign({}, ...all.map(readVariables));
  const clouds = MODES.filter(({ flag }) => isOn(variables[flag])).map((mode) => describeUse(mode, variables));
  const obstacles = clouds.flatMap(({ name, signs, variablesFor }) => [
    ...managed.flatMap(({ file, settings }) =>
      Object.keys(variablesFor(""))
        .filter((variable) => variable in asObject(settings.env))
        .map((variable) => `${file} sets ${variable}`),
    ),
    ...(signs && all.some((layer) => asObject(layer).awsCredentialExport)
      ? [`the credentials for ${CLOUDS[name].title} come from awsCredentialExport, and not from AWS's own chain`]
      : []),
  ]);
  const unknown = OTHER_FLAGS.filter((flag) => isOn(variables[flag])).map((flag) => `${flag} is set`);
  const [why] = [...obstacles, ...unknown];
  return why ? { clouds: [], variables, bypass: `${why}, so claude bypasses leantail` } : { clouds, variables };
}
