import { type ErrorCode, isUnavailable, LeantailError, refuse } from "../../base/errors.ts";
import { toPlainNumber } from "../../base/exact-json.ts";
import { asObject, tryParse } from "../../base/json.ts";
import { formatCount, oneLine } from "../../base/text.ts";
import { frame, quote } from "../../core/transcript/quote.ts";
import { RECALL_TOOL, SEARCH_TOOL } from "../../core/transcript/tool-kinds.ts";
import type { ToolDefinition } from "../../formats/codec.ts";
import type { Archive, Engine } from "../engine.ts";
import { readClock, whose } from "../events/events.ts";
import { modelsReach, type Reach } from "../reach/reach.ts";
import type { Neighbour } from "./neighbours.ts";
import { type RecalledMedia, type RecallOptions, recall } from "./recall.ts";
import { type Provenance, search } from "./search.ts";
import { STANDINGS } from "./standings.ts";

/** A search gives as many of the best passages as fit in this many characters. */
const ANSWER_LENGTH = 12_000;
const MOST_HITS = 30;
export const NOTHING_MATCHES = "Nothing in this session matches. Try other words, or fewer.";

// Changing this text changes the prefix of every conversation that offers the tools, which voids its cache and its thinking.
export const TOOLS: ToolDefinition[] = [
  {
    name: SEARCH_TOOL,
    description:
      "Search everything earlier in this session, including what was evicted or summarised: messages, tool arguments and tool results. Returns the best passages, each with a handle for the whole original.",
    parameters: {
      type: "object",
      properties: {
        query: { type: "string", description: "A few words, a path, a name or part of an error. Taken literally." },
      },
      required: ["query"],
    },
  },
  {
    name: RECALL_TOOL,
    description:
      "Fetch the exact original behind a handle from a placeholder, the summary or a search hit. It shows the text as it was then; read a file again if it may have changed. Long originals come in pages.",
    parameters: {
      type: "object",
      properties: {
        handle: { type: "string", description: "A handle, which starts with r_." },
        offset: { type: "integer", description: "The character to start at. Leave it out for the first page." },
      },
      required: ["handle"],
    },
  },
];

/** The same tools for a small window. A change to this text voids caches too. */
const BRIEF_TOOLS: ToolDefinition[] = [
  {
    name: SEARCH_TOOL,
    description: "Search this session's earlier messages and results by a few words.",
    parameters: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
  },
  {
    name: RECALL_TOOL,
    description: "Fetch the original behind an r_ handle, from a character offset.",
    parameters: {
      type: "object",
      properties: { handle: { type: "string" }, offset: { type: "integer" } },
      required: ["handle"],
    },
  },
];

export const toolsWith = (prefix: string, brief = false): ToolDefinition[] =>
  (brief ? BRIEF_TOOLS : TOOLS).map((tool) => ({ ...tool, name: prefix + tool.name }));

/** A model's call to one of the two tools. */
export interface ToolUse {
  /** With or without a prefix such as `mcp__leantail__`. */
  name: string;
  /** The model's arguments, as an object or as JSON. */
  input: unknown;
}

export interface ToolResult {
  text: string;
  media?: RecalledMedia;
  /** True if the call failed, in which case `text` tells the model why. */
  isError: boolean;
}

export const UNKNOWN_CALLER: ToolResult = {
  text: "leantail cannot tell which conversation asked. Call the tool again.",
  isError: true,
};

/** An unreachable store gives an error result, or throws if `rejectsUnavailable` is set. */
export async function runTool(
  archive: Archive & Pick<Engine, "emit">,
  findReach: () => Reach | Promise<Reach>,
  { name, input }: ToolUse,
  { rejectsUnavailable = false } = {},
): Promise<ToolResult> {
  const searches = String(name).endsWith(SEARCH_TOOL);
  if (!searches && !String(name).endsWith(RECALL_TOOL))
    throw refuse(`name must be ${SEARCH_TOOL} or ${RECALL_TOOL}, not ${name}`);
  // The casts below are safe, because `search` and `recall` validate their arguments.
  const { query, handle, offset } = asObject(typeof input === "string" ? tryParse(input) : input);
  const [tool, start] = [searches ? SEARCH_TOOL : RECALL_TOOL, readClock()] as const;
  let reach: Reach | undefined;
  function answer(result: ToolResult, error?: ErrorCode) {
    archive.emit?.({ type: "recall", ...whose(reach?.asker), tool, ms: readClock() - start, ...(error && { error }) });
    return result;
  }
  try {
    reach = await findReach();
    // The model knows the other tool under the same prefix as this one.
    const asking = {
      archive,
      reach,
      recallName: name.slice(0, -tool.length) + RECALL_TOOL,
    };
    if (searches) return answer(await searchTool(asking, query as string));
    return answer(await recallTool(asking, { handle, offset: toPlainNumber(offset) ?? 0 } as RecallOptions));
  } catch (error) {
    if (!(error instanceof LeantailError) || (rejectsUnavailable && isUnavailable(error))) throw error;
    return answer({ text: error.message, isError: true }, error.code);
  }
}

export function describeProvenance({ kind, tool, target, message, at, standing }: Provenance): string {
  const source = tool ? `${tool} ${kind}${target ? ` \`${target}\`` : ""}` : kind;
  const time = `${new Date(at).toISOString().slice(0, 16)}Z`;
  return `${oneLine(quote(source), 200)} · ${message ? `message ${message}` : "system prompt"} · ${time}${standing ? ` · ${STANDINGS[standing]}` : ""}`;
}

interface Asking {
  archive: Archive;
  reach: Reach;
  recallName: string;
}

async function searchTool({ archive, reach, recallName }: Asking, query: string): Promise<ToolResult> {
  const shown: string[] = [];
  let left = ANSWER_LENGTH;
  for (const hit of await search(archive.store, reach, { query, limit: MOST_HITS })) {
    const place = hit.offset ? ` (offset ${hit.offset})` : "";
    const pointer = `${shown.length ? "" : `${recallName} `}${hit.handle}${place}`;
    const text = `[${describeProvenance(hit)} · ${pointer}]\n${frame("tool_text", hit.snippet.trim())}`;
    if (text.length >= left) continue;
    left -= text.length + 1;
    shown.push(text);
  }
  return { text: shown.join("\n") || NOTHING_MATCHES, isError: false };
}

async function recallTool({ archive, reach, recallName }: Asking, options: RecallOptions): Promise<ToolResult> {
  const { text, media, handle, nextOffset, length, message, around, standing } = await recall(archive, reach, options);
  const next = `${recallName}(${JSON.stringify({ handle, offset: nextOffset })})`;
  const notes = [
    ...(standing === "undone" ? [`[This was ${STANDINGS.undone}.]`] : []),
    ...(nextOffset === undefined ? [] : [`[${formatCount(length - nextOffset)} more characters: ${next}]`]),
    ...(around?.length ? [`[This is from message ${message}. Around it: ${describeNeighbours(around)}]`] : []),
  ];
  return { text: [text || "(empty)", ...notes].join("\n"), ...(media && { media }), isError: false };
}

export function describeNeighbours(around: Neighbour[]): string {
  const describe = ({ relation, kind, tool, message, handle }: Neighbour) => {
    const what = oneLine(quote(tool ? `${tool} ${kind}` : kind), 80);
    const where = `${relation === "same" ? "beside it" : relation}, ${what}`;
    return `${relation === "call" || relation === "result" ? `its ${relation}` : where} in message ${message} ${handle}`;
  };
  return around.map(describe).join("; ");
}

/** Runs a call of the model of these sessions. */
export const runModelsTool = (
  archive: Archive & Pick<Engine, "emit">,
  sessionIds: string[],
  use: ToolUse,
  options?: { rejectsUnavailable: boolean },
): Promise<ToolResult> => runTool(archive, () => modelsReach(archive.store, sessionIds), use, options);
