import { agentOfLog } from "../../agents/index.ts";
import type { Config } from "../../base/config/schema.ts";
import type { ReplayedSession } from "../replay/worker.ts";
import { listPaidCalls } from "./list-paid-calls.ts";
import type { Spending } from "./spending.ts";

/** What a logged session paid, from a replay that kept its ledger. */
export function readLogged(session: ReplayedSession, config: Config): Spending {
  const { ledger = { views: [], bills: [] }, instructions, replay, origin, format } = session;
  const [unpinged] = replay.keepAlive;
  return {
    agent: agentOfLog(format),
    isSubAgent: Boolean(origin.isSubAgent),
    calls: listPaidCalls(ledger, config, ({ id }) => ({ instructionTokens: instructions?.get(id) ?? 0 })),
    servers: new Map(),
    withCuts: replay.saved.dollars,
    withPings: replay.keepAlive.map(({ minutes, dollars }) => ({
      minutes,
      dollars: (unpinged?.dollars ?? 0) - dollars,
    })),
    unpriced: replay.unpriced,
    isModelled: !ledger.views.some(({ played }) => played?.outputTokens !== undefined),
  };
}
