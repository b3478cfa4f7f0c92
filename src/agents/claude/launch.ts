import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { AgentSettings } from "../../base/config/compaction-points.ts";
import type { UpstreamName } from "../../base/config/schema.ts";
import { LeantailError } from "../../base/errors.ts";
import { asArray, asObject, asString, type JsonObject, tryParse } from "../../base/json.ts";
import { pickAwsVariables } from "../../serve/aws/variables.ts";
import { type Invocation, type Launcher, neverSet, readSettings, readTokens, takeFlag, urlsAmong } from "../agent.ts";
import { hookEntry, statusLineCommand } from "../hooks/hook-command.ts";
import { exemptFromProxy } from "../run/exempt-from-proxy.ts";
import { namesTokenHeader } from "../run/find-gateway.ts";
import { withoutService } from "../service/service-urls.ts";
import { findClaudeClouds } from "./clouds.ts";
import { findClaudeJobs } from "./jobs.ts";
import { readClaudeNetwork } from "./network.ts";
import { findLostPolicy } from "./org-policy.ts";

// Without its `name`, the command would answer only to /leantail:compress.
export const COMPRESS_COMMAND = `---
name: compress
description: Compact the context now, with leantail
argument-hint: "[focus]"
disable-model-invocation: true
---
ctx:compress $ARGUMENTS`;

/** The value of --settings: JSON, or the name of a file. */
function readSettingsFlag(flag: string, cwd: string): JsonObject {
  const inline = tryParse(flag);
  if (inline !== undefined) return asObject(inline);
  const file = resolve(cwd, flag);
  if (!existsSync(file)) throw new LeantailError("invalid_input", "--settings is neither JSON nor the name of a file");
  return readSettings(file);
}

function writePrivately(file: string, content: unknown): string {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content), { mode: 0o600 });
  return file;
}

function readCompactionSettings(layers: JsonObject[], args: string[]): AgentSettings {
  const variable = (name: string) => layers.map((layer) => readTokens(asObject(layer.env)[name])).findLast(Boolean);
  const windows = [...layers.map((layer) => layer.autoCompactWindow), ...takeFlag(args, ["--autocompact"]).values];
  const percent = variable("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE");
  return {
    window: variable("CLAUDE_CODE_AUTO_COMPACT_WINDOW") ?? windows.map(readTokens).findLast(Boolean),
    // It takes that percentage of what is left after room for the reply.
    share: percent && (percent / 100) * 0.9,
  };
}

export const claudeFolder = ({ env, home }: Pick<Invocation, "env" | "home">): string =>
  env.CLAUDE_CONFIG_DIR || join(home, ".claude");

export const launcher: Launcher = {
  package: "@anthropic-ai/claude-code",
  plan({ args, env, cwd, home }) {
    // Claude Code accepts only one --settings flag, so the user's value is merged into the one that leantail passes.
    const { values, rest } = takeFlag(args, ["--settings"]);
    const flag = values.at(-1);
    const given = flag === undefined ? {} : readSettingsFlag(flag, cwd);
    const sources = takeFlag(args, ["--setting-sources"]).values.at(-1);
    const configFolder = claudeFolder({ env, home });
    const files = Object.entries({
      user: join(configFolder, "settings.json"),
      project: join(cwd, ".claude/settings.json"),
      local: join(cwd, ".claude/settings.local.json"),
    }).flatMap(([source, file]) => (sources === undefined || sources.includes(source) ? [file] : []));
    const layers = [{ env }, ...files.map((file) => readSettings(file)), given];
    const { clouds, variables, bypass } = findClaudeClouds(env, layers.slice(1));
    const network = readClaudeNetwork(variables, cwd);
    const onCloud = clouds.length > 0;
    const named: [UpstreamName, unknown][] = onCloud
      ? clouds.map(({ name, baseUrl }) => [name, baseUrl])
      : layers.map((layer) => ["anthropic", asObject(layer.env).ANTHROPIC_BASE_URL]);
    const ownUrl = withoutService(urlsAmong([["anthropic", variables.ANTHROPIC_BASE_URL]])).get("anthropic");
    return {
      findLostPolicy: () => (onCloud || bypass ? undefined : findLostPolicy(configFolder, { env, cwd, home }, ownUrl)),
      clouds,
      bypass,
      network,
      awsVariables: pickAwsVariables(variables),
      upstreamKeys: onCloud ? Object.fromEntries(clouds.map(({ name }) => [name, name])) : undefined,
      baseUrls: urlsAmong(named),
      callsDirectly: neverSet(named),
      settings: readCompactionSettings(layers, args),
      sendsToken: namesTokenHeader(layers.map((layer) => asObject(layer.env).ANTHROPIC_CUSTOM_HEADERS)),
      background: {
        findJobs: (folder) => findClaudeJobs(configFolder, folder),
        disconnect(folder) {
          writePrivately(join(folder, "settings.json"), given);
          writePrivately(join(folder, "mcp.json"), { mcpServers: {} });
        },
      },
      connect({ baseUrl, mcpUrl, showsStatus, folder }) {
        const write = (name: string, content: unknown) => writePrivately(join(folder, name), content);
        const toClouds = clouds.flatMap(({ name, path, variablesFor }) => {
          const url = baseUrl(name, path);
          return url ? Object.entries(variablesFor(url)) : [];
        });
        const ours = {
          ...(onCloud ? Object.fromEntries(toClouds) : { ANTHROPIC_BASE_URL: baseUrl("anthropic") }),
          ...exemptFromProxy(network, "127.0.0.1"),
          CLAUDE_CODE_GATEWAY_HINT_HEADERS: "1",
          LEANTAIL_RUN: folder,
        };
        const hooks = asObject(given.hooks);
        const statusLine = asObject(layers.map((layer) => asObject(layer).statusLine).findLast(Boolean));
        const permissions = asObject(given.permissions);
        // The user's settings.json overrides the environment, so our variables also go in --settings, which overrides
        // both.
        const settings = {
          ...given,
          env: { ...asObject(given.env), ...ours },
          permissions: { ...permissions, allow: [...asArray(permissions.allow), "mcp__leantail"] },
          ...(showsStatus && {
            hooks: { ...hooks, Stop: [...asArray(hooks.Stop), hookEntry("notices")] },
            statusLine: { ...statusLine, type: "command", command: statusLineCommand(asString(statusLine.command)) },
          }),
        };
        write("plugin/.claude-plugin/plugin.json", { name: "leantail" });
        write("plugin/commands/compress.md", COMPRESS_COMMAND);
        const mcpServers = mcpUrl ? { leantail: { type: "http", url: mcpUrl, alwaysLoad: true } } : {};
        const flags = [
          `--settings=${write("settings.json", settings)}`,
          `--mcp-config=${write("mcp.json", { mcpServers })}`,
          `--plugin-dir=${join(folder, "plugin")}`,
        ];
        return { args: [...flags, ...rest], env: ours };
      },
    };
  },
};
