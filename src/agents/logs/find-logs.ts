import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { lastOfEach } from "../../base/lists.ts";
import { hermesFolders } from "../hermes/hermes-folders.ts";
import { openClawAgents } from "../openclaw/settings.ts";
import { type LogSource, sourcesOrSkip } from "./read-log.ts";

export interface Place {
  agent: string;
  folder: string;
  patterns: string[];
  database?: string;
}

/** Where each agent keeps its logs. */
export function usualPlaces({ env, home, cwd }: { env: NodeJS.ProcessEnv; home: string; cwd: string }): Place[] {
  const at = (variable: string, ...usual: string[]) => resolve(cwd, env[variable] || join(home, ...usual));
  const opencode = join(at("XDG_DATA_HOME", ".local/share"), "opencode");
  const settings =
    process.platform === "darwin" ? join(home, "Library/Application Support") : at("XDG_CONFIG_HOME", ".config");
  return [
    {
      agent: "Claude Code",
      folder: join(at("CLAUDE_CONFIG_DIR", ".claude"), "projects"),
      patterns: ["*/*.jsonl", "*/*/subagents/**/agent-*.jsonl"],
    },
    { agent: "Codex", folder: at("CODEX_HOME", ".codex"), patterns: ["{sessions,archived_sessions}/**/*.jsonl"] },
    {
      agent: "pi",
      folder: resolve(cwd, env.PI_CODING_AGENT_SESSION_DIR || join(at("PI_CODING_AGENT_DIR", ".pi/agent"), "sessions")),
      patterns: ["**/*.jsonl"],
    },
    {
      agent: "opencode",
      folder: opencode,
      patterns: ["storage/session/*/ses_*.json"],
      database: resolve(opencode, env.OPENCODE_DB || "opencode.db"),
    },
    {
      agent: "Gemini CLI",
      folder: join(at("GEMINI_CLI_HOME"), ".gemini/tmp"),
      patterns: ["*/chats/**/*.{json,jsonl}"],
    },
    ...hermesFolders({ env, home }).map((folder) => ({
      agent: "Hermes",
      folder,
      patterns: ["sessions/*.jsonl"],
      database: join(folder, "state.db"),
    })),
    ...openClawAgents({ env, home }).map((folder) => ({
      agent: "OpenClaw",
      folder,
      patterns: ["sessions/!(*.trajectory).jsonl"],
      database: join(folder, "agent/openclaw-agent.sqlite"),
    })),
    {
      agent: "mini-swe-agent",
      folder: resolve(cwd, env.MSWEA_GLOBAL_CONFIG_DIR || join(settings, "mini-swe-agent")),
      patterns: ["*.traj.json"],
    },
    {
      agent: "SWE-agent",
      folder: resolve(cwd, env.SWE_AGENT_TRAJECTORY_DIR || "trajectories"),
      patterns: ["**/*.traj"],
    },
  ];
}

const EXTENSIONS = /(\.jsonl?)?(\.gz|\.zst)?$/;

/**
 * The sessions in one agent's log folder and database. For a file that cannot be opened, `skip` is given the reason.
 */
export function findLogs({ folder, patterns, database }: Place, skip: (why: string) => void): LogSource[] {
  const open = (file: string) => sourcesOrSkip(file, skip);
  const stored = database && existsSync(database) ? open(database) : [];
  const ids = new Set(stored.flatMap(({ session }) => session?.split(" ")));
  const packedToo = patterns.map((pattern) => `${pattern}{,.gz,.zst}`);
  const files = globSync(packedToo, { cwd: folder, absolute: true, dot: true }).sort();
  // An agent that has moved to a newer format leaves the older copy of a session behind.
  const newest = lastOfEach(files, (file) => file.replace(EXTENSIONS, ""));
  return [...stored, ...newest.filter((file) => !ids.has(basename(file).replace(EXTENSIONS, ""))).flatMap(open)];
}
