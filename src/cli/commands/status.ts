import type { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { INSTALLABLE, needsService } from "../../agents/index.ts";
import { describeProfile } from "../../agents/install/profiles.ts";
import { findService } from "../../agents/service/find-service.ts";
import { installedAgents, LIVE_MS, readInstallation } from "../../agents/service/installation.ts";
import { plural } from "../../base/text.ts";
import { readStats } from "../../engine/stats/read-stats.ts";
import { describeSaving } from "../../engine/stats/savings.ts";
import type { Stats } from "../../engine/stats/stats.ts";
import { type Announcement, findLiveRuns, findRunningProxy } from "../../serve/proxy/announce.ts";
import { toListed } from "../../store/list-session.ts";
import { listSessions } from "../describe-sessions.ts";
import { jsonOption, storeOption } from "../options.ts";
import { indent, print, printJson, table } from "../output.ts";
import { withEngine } from "../with-engine.ts";

export function addStatus(program: Command): void {
  program
    .command("status")
    .description("show what is installed and running, the live sessions, and today's saving")
    .addOption(storeOption())
    .addOption(jsonOption())
    .action(status);
}

const withoutToken = ({ url, pid, version, agent, folder }: Announcement) => ({ url, pid, version, agent, folder });

async function status({ store, json }: { store?: string; json?: boolean }): Promise<void> {
  const installation = readInstallation();
  const installed = installedAgents(installation);
  const profiles = installation ? Object.keys(installation.agents).map((id) => describeProfile(installation, id)) : [];
  const [service, serve, runs] = await Promise.all([findService(), findRunningProxy(), findLiveRuns()]);
  const { mode, sessions, today } = await withEngine(
    { store: store ?? installation?.store, creates: !store },
    async (engine) => {
      const [all, since] = [await engine.store.sessions(), new Date().setHours(0, 0, 0, 0)];
      const sessionId = all.filter(({ updatedAt }) => updatedAt >= since).map(({ id }) => id);
      return {
        mode: engine.config.mode,
        sessions: all.filter(({ updatedAt }) => Date.now() - updatedAt < LIVE_MS).map(toListed),
        today: await readStats(engine, { sessionId, since }),
      };
    },
  );
  const { version } = manifest;
  if (json) {
    const running = { service: service ? withoutToken(service) : null, serve: serve ? withoutToken(serve) : null };
    return printJson({ version, mode, installed, ...running, runs: runs.map(withoutToken), sessions, today });
  }
  const down = installed.some(needsService) ? "not running; the next start of an agent starts it" : "not running";
  print(
    table(
      [
        ["leantail", `${version}, in mode ${mode}`],
        ["installed", profiles.join(", ") || `for no agent; "leantail install ${INSTALLABLE[0]}" does it`],
        ["service", service ? `version ${service.version} at ${service.url}, process ${service.pid}` : down],
        ...(serve ? [["serve", serve.url]] : []),
        ...runs.map(({ agent, folder, pid }) => ["run", `${agent} in ${folder}, process ${pid}`]),
        ...describeToday(today).map((line) => ["today", line]),
      ],
      Infinity,
    ),
    "",
    sessions.length
      ? `Live in the last hour:\n${indent(listSessions(sessions))}`
      : "No session was live in the last hour.",
  );
}

function describeToday({ calls, cuts, savedAgainstDirect, watched }: Stats): string[] {
  if (!calls) return ["no model call yet"];
  const real = `${plural(calls - watched.calls, "call")} and ${plural(cuts.length, "cut")}; estimated ${describeSaving(savedAgainstDirect)}`;
  const imagined = `${plural(watched.calls, "call")} watched; with ${plural(watched.cuts.length, "cut")}, the estimated ${describeSaving(watched.wouldSave)}`;
  return [...(calls > watched.calls ? [real] : []), ...(watched.calls ? [imagined] : [])];
}
