import type { ToolDefinition } from "../formats/codec.ts";
import type { Store } from "../store/store.ts";
import { frame, quote } from "../transcript/quote.ts";
import { RECALL_TOOL, SEARCH_TOOL } from "../transcript/tool-kinds.ts";
import { isUnavailable, LeantailError } from "../util/errors.ts";
import { toPlainNumber } from "../util/exact-json.ts";
import { asObject, tryParse } from "../util/json.ts";
import { formatCount, oneLine } from "../util/text.ts";
import type { Neighbour } from "./neighbours.ts";
import { type RecalledMedia, type RecallOptions, recall } from "./recall.ts";
import { type Provenance, type SearchOptions, search } from "./search.ts";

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

export const toolsWith = (prefix: string): ToolDefinition[] =>
  TOOLS.map((tool) => ({ ...tool, name: prefix + tool.name }));

export interface RunToolOptions {
  /** With or without a prefix such as `mcp__leantail__`. */
  name: string;
  /** The model's arguments, as an object or as JSON. */
  input: unknown;
  /** The session, or sessions, that a search may reach. */
  sessionId?: string | string[];
}

export interface ToolResult {
  text: string;
  media?: RecalledMedia;
  /** True if the call failed, in which case `text` tells the model why. */
  isError: boolean;
}

/**
 * Runs a model's call to one of the two tools. `everywhere` allows a search of all sessions, and must be set only if
 * the user chose that. An unreachable store gives an error result, or throws if `rejectsUnavailable` is set.
 */
export async function runTool(
  store: Store,
  { name, input, sessionId }: RunToolOptions,
  { everywhere = false, rejectsUnavailable = false } = {},
): Promise<ToolResult> {
  const searches = String(name).endsWith(SEARCH_TOOL);
  if (!searches && !String(name).endsWith(RECALL_TOOL)) {
    throw new LeantailError("invalid_input", `name must be ${SEARCH_TOOL} or ${RECALL_TOOL}, not ${name}`);
  }
  if (searches && !sessionId && !everywhere) {
    throw new LeantailError(
      "invalid_input",
      `${SEARCH_TOOL} needs the view's sessionId: a model may search only its own session`,
    );
  }
  // The casts below are safe, because `search` and `recall` validate their arguments.
  const { query, handle, offset } = asObject(typeof input === "string" ? tryParse(input) : input);
  // The model knows the other tool under the same prefix as this one.
  const recallName = name.slice(0, -(searches ? SEARCH_TOOL : RECALL_TOOL).length) + RECALL_TOOL;
  try {
    if (searches) return await searchTool(store, { query, sessionId } as SearchOptions, recallName);
    return await recallTool(
      store,
      { handle, offset: toPlainNumber(offset) ?? 0 } as RecallOptions,
      recallName,
      sessionId ? [sessionId].flat() : undefined,
    );
  } catch (error) {
    if (!(error instanceof LeantailError) || (rejectsUnavailable && isUnavailable(error))) throw error;
    return { text: error.message, isError: true };
  }
}

export function describeProvenance({ kind, tool, target, message, at }: Provenance): string {
  const source = tool ? `${tool} ${kind}${target ? ` \`${target}\`` : ""}` : kind;
  const time = `${new Date(at).toISOString().slice(0, 16)}Z`;
  return `${oneLine(quote(source), 200)} · ${message ? `message ${message}` : "system prompt"} · ${time}`;
}

async function searchTool(store: Store, options: SearchOptions, recallName: string): Promise<ToolResult> {
  const shown: string[] = [];
  let left = ANSWER_LENGTH;
  for (const hit of await search(store, { ...options, limit: MOST_HITS })) {
    const place = hit.offset ? ` (offset ${hit.offset})` : "";
    const pointer = `${shown.length ? "" : `${recallName} `}${hit.handle}${place}`;
    const text = `[${describeProvenance(hit)} · ${pointer}]\n${frame("tool_text", hit.snippet.trim())}`;
    if (text.length >= left) continue;
    left -= text.length + 1;
    shown.push(text);
  }
  return { text: shown.join("\n") || NOTHING_MATCHES, isError: false };
}

async function recallTool(
  store: Store,
  options: RecallOptions,
  recallName: string,
  askedBy?: string[],
): Promise<ToolResult> {
  const { text, media, handle, nextOffset, length, message, around } = await recall(store, options, askedBy);
  const next = `${recallName}(${JSON.stringify({ handle, offset: nextOffset })})`;
  const notes = [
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
