import type { Config } from "../base/config/schema.ts";
import { budgetsFor } from "../core/policy/budgets.ts";
import type { AddedTools, RequestRecord } from "../core/policy/record.ts";
import { recallToolsAmong } from "../core/transcript/pointer.ts";
import { withTools } from "../core/transcript/transcript.ts";
import { type Format, readRequest, wireCodecFor } from "../formats/index.ts";
import { leadingItems } from "../formats/shared/history.ts";
import type { RunningRounds } from "./engine.ts";
import type { History } from "./hidden-rounds.ts";
import { TOOLS, toolsWith } from "./recall/tools.ts";

/** The full definitions would take more than a hundredth of a smaller window. */
const BRIEF_UNDER_TOKENS = 30_000;

/** Tells the calls to the tools that were added from the model's other calls. */
export const isAddedTool =
  ({ prefix = "" }: AddedTools) =>
  (name: unknown): boolean =>
    TOOLS.some((tool) => prefix + tool.name === name);

/** Whether to add the recall tools. A conversation keeps what it began with, since a change of tools loses its cache and its thinking. */
export function chooseAddedTools(options: {
  history: History;
  /** What the conversation was last sent with. */
  record?: RequestRecord;
  config: Config;
  overMcp?: boolean;
  isClaudeLogin?: boolean;
  warn(message: string): void;
}): AddedTools | undefined {
  const { history, record, config, overMcp } = options;
  const { conversation } = history.transcript;
  if (conversation.held) return undefined;
  const before: AddedTools = record ? (record.offer ?? {}) : { off: !config.recall.inject };
  if (before.off) return { off: true };
  // None are added where the agent has them already, over MCP or in the request, or offers no tools at all.
  if (overMcp || !conversation.toolNames.length || recallToolsAmong(conversation.toolNames)) return {};
  // Anthropic may take a subscription's request with unknown tools for a third party's, and bill it by the token.
  if (options.isClaudeLogin && before.prefix === undefined) {
    options.warn(
      'a Claude subscription gets no recall tools from the proxy; use "leantail run claude" or "leantail install claude", which offer them over MCP',
    );
    return {};
  }
  const room = wireCodecFor(history.format as Format).rounds.roomIn(history.request);
  if (room === "none" || (room === "fixed" && before.prefix === undefined)) return {};
  let prefix = before.prefix ?? "";
  while (toolsWith({ prefix }).some(({ name }) => conversation.toolNames.includes(name))) prefix += "leantail_";
  const isSmall = () => budgetsFor(conversation.model, config, record?.window).contextLength < BRIEF_UNDER_TOKENS;
  const brief = before.prefix === undefined ? isSmall() : before.brief;
  const project = before.prefix === undefined ? config.recall.scope === "project" : before.project;
  return { prefix, ...(brief && { brief }), ...(project && { project }) };
}

export function addRecallTools(history: History, addedTools?: AddedTools, running?: RunningRounds): History {
  if (addedTools?.prefix === undefined) return history;
  const { format, transcript } = history;
  const { rounds, defineTool, historyKey } = wireCodecFor(format as Format);
  const tools = toolsWith(addedTools);
  const offered = rounds.withTools(history.request, tools.map(defineTool));
  const request = running?.isLast ? rounds.withoutRecall(offered, isAddedTool(addedTools)) : offered;
  // The tools are part of the prompt whose hash tells whether the cache is warm, so that part is read again.
  const leading = leadingItems(request[historyKey], transcript.conversation);
  const { system, tools: defined, toolNames: added } = readRequest(format, { ...request, [historyKey]: leading });
  const toolNames = [...new Set([...transcript.conversation.toolNames, ...added])];
  return { format, request, transcript: withTools(transcript, { system, tools: defined, toolNames }) };
}
