import { findAgent } from "../../agents/index.ts";
import { asObject } from "../../base/json.ts";
import { groupBy, sum } from "../../base/lists.ts";
import { buildTranscript } from "../../core/transcript/build-transcript.ts";
import { RECALL_TOOL, SEARCH_TOOL } from "../../core/transcript/tool-kinds.ts";
import { measurePreamble, messagesOfTurn } from "../../core/transcript/transcript.ts";
import { readSessionTree } from "../../dashboard/follow/read-session-tree.ts";
import { storedRequest } from "../../engine/archive/stored-request.ts";
import type { Engine } from "../../engine/engine.ts";
import { tally } from "../../engine/stats/tally.ts";
import { joinEnvelope } from "../../formats/envelope.ts";
import { readRequest } from "../../formats/index.ts";
import { readToolDefinitions } from "../../formats/tool-definitions.ts";
import type { SentView } from "../../store/rows.ts";
import type { Session } from "../../store/store.ts";
import { countInstructions } from "./count-instructions.ts";
import { listPaidCalls } from "./list-paid-calls.ts";
import { type Amounts, addTo, SERVER_PART, type Spending } from "./spending.ts";

/** A server's name goes into a command, so only plain characters count. */
const MCP_TOOL = /^mcp__([a-z\d][\w-]*?)__|^mcp_([a-z\d][a-z\d-]*)_/i;
/** Where only a prefix marks a server's tools, a few of the agent's own may share one too. */
const LEAST_WITH_A_PREFIX = 3;

/** Tells of each of these tools which MCP server it is from, if any. */
export function mapServers(tools: string[], agent = ""): Map<string, string> {
  const prefix = findAgent(agent)?.economies?.mcpPrefix;
  const theirs = tools.filter((tool) => !tool.endsWith(SEARCH_TOOL) && !tool.endsWith(RECALL_TOOL));
  const byServer = groupBy(theirs, (tool) => MCP_TOOL.exec(tool)?.slice(1).find(Boolean));
  for (const [server, own] of groupBy(byServer.get(undefined) ?? [], (tool) => prefix?.exec(tool)?.[1]))
    if (own.length >= LEAST_WITH_A_PREFIX) byServer.set(server, own);
  return new Map([...byServer].flatMap(([server, own]) => (server ? own.map((tool) => [tool, server] as const) : [])));
}

/** The shares of a view's fixed part, and the servers of its tools. */
async function readFixed({ store }: Engine, { format, frame }: SentView, agent?: string) {
  const [[fields] = []] = await store.branch(frame);
  const tools = readToolDefinitions(asObject(fields));
  const servers = mapServers(
    tools.map(({ name }) => name),
    agent,
  );
  const defined = sum(tools, ({ tokens }) => tokens);
  const total = Math.max(1, defined, measurePreamble(readRequest(format, joinEnvelope(format, fields, []))).tokens);
  const shares: Amounts = new Map([["system", 1 - defined / total]]);
  for (const { name, tokens } of tools)
    addTo(shares, servers.has(name) ? SERVER_PART + servers.get(name) : "tools", tokens / total);
  return { shares, servers };
}

async function countOpeningInstructions({ store, conventions }: Engine, { format, frame, lastNode }: SentView) {
  const request = await storedRequest(store, { format, frame, head: lastNode });
  return sum(messagesOfTurn(buildTranscript(readRequest(format, request, conventions)), 0), countInstructions);
}

/** It reads the session's whole text, so only where there is a server to count for. */
async function countCalls(
  { store }: Engine,
  sessionId: string,
  serverOf: Map<string, string>,
): Promise<Spending["servers"]> {
  const servers = new Map(Array.from(serverOf.values(), (server) => [server, { calls: 0 }]));
  for (const { original } of servers.size ? (await readSessionTree(store, sessionId)).occurrences : []) {
    const server = original.part.kind === "call" && servers.get(serverOf.get(original.part.tool) ?? "");
    if (server) server.calls++;
  }
  return servers;
}

/** What a session paid through leantail. Without one, the side requests that belong to none. */
export async function readStored(engine: Engine, session: Session | undefined): Promise<Spending> {
  const { id = "", agent, parent } = session ?? {};
  const { store, config } = engine;
  const ledger = await store.ledger(session?.id);
  const fixedOf = new Map<string, Amounts>();
  const serverOf = new Map<string, string>();
  for (const views of groupBy(ledger.views, ({ frame }) => frame).values()) {
    const { shares, servers } = await readFixed(engine, views[0] as SentView, agent);
    for (const view of views) fixedOf.set(view.id, shares);
    for (const [tool, server] of servers) serverOf.set(tool, server);
  }
  const instructionTokens = ledger.views[0] ? await countOpeningInstructions(engine, ledger.views[0]) : 0;
  const { watched, unpriced } = tally({ sessionId: id, ledger, config });
  return {
    agent,
    isSubAgent: parent !== undefined,
    calls: listPaidCalls(ledger, config, (view) => ({ fixed: fixedOf.get(view.id), instructionTokens })),
    servers: await countCalls(engine, id, serverOf),
    withCuts: watched.wouldSave.dollars,
    unpriced,
  };
}
