import { recallToolsAmong } from "./pointer.ts";
import { RECALL_TOOL, SEARCH_TOOL } from "./tool-kinds.ts";

// Clients put a server's name in front of a tool's: mcp__leantail__session_recall, leantail_session_recall.
const UNDER_OUR_NAME = new RegExp(`leantail[\\W_]+(${SEARCH_TOOL}|${RECALL_TOOL})$`);

/**
 * Tells the calls to leantail's tools from those to a client's own of a like name, in a request that offers these
 * tools. Adding leantail's tools to a request changes no answer.
 */
export function recallTestFor(toolNames: string[]): (tool: string) => boolean {
  const pair = Object.values(recallToolsAmong(toolNames) ?? {});
  // A call to a tool in a namespace may name both, or only the tool.
  const spellings = (name: string) => [name, name.replace(".", "__"), name.slice(name.lastIndexOf(".") + 1)];
  const clients = new Set(toolNames.filter((name) => !pair.includes(name)).flatMap(spellings));
  // A request need not list the tools that its history called, and the library's have no prefix.
  const ours = new Set([...pair.flatMap(spellings), SEARCH_TOOL, RECALL_TOOL].filter((name) => !clients.has(name)));
  return (tool) => ours.has(tool) || UNDER_OUR_NAME.test(tool);
}
