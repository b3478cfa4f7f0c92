import { maySearchProject } from "../../base/config/projects.ts";
import type { Config } from "../../base/config/schema.ts";
import { type ErrorCode, errorCode, isUnavailable, LeantailError, refuse } from "../../base/errors.ts";
import { toPlainNumber } from "../../base/exact-json.ts";
import { asObject, tryParse } from "../../base/json.ts";
import { formatCount, oneLine } from "../../base/text.ts";
import type { AddedTools } from "../../core/policy/record.ts";
import { frame, quote } from "../../core/transcript/quote.ts";
import { estimateTokens, startWithin } from "../../core/transcript/tokens.ts";
import { RECALL_TOOL, SEARCH_TOOL } from "../../core/transcript/tool-kinds.ts";
import type { ToolDefinition } from "../../formats/codec.ts";
import type { Archive, Engine } from "../engine.ts";
import { readClock, whose } from "../events/events.ts";
import { type ProjectReach, widenToProject } from "../reach/project-reach.ts";
import { modelsReach, type Reach } from "../reach/reach.ts";
import type { Neighbour } from "./neighbours.ts";
import { type RecalledMedia, type RecallOptions, recall } from "./recall.ts";
import { type Provenance, search } from "./search.ts";
import { STANDINGS } from "./standings.ts";

/** A search gives as many of the best passages as fit in this many characters. */
const ANSWER_LENGTH = 12_000;
const MOST_HITS = 30;
export const NOTHING_MATCHES = "Nothing in this session matches. Try other words, or fewer.";
export const NOTHING_IN_PROJECT =
  "Nothing in this session, or in the others of its folder, matches. Try other words, or fewer.";
const NO_PROJECT = "[Only this session was searched. No other is open to it here.]";
/** The note that leads to the next page has numbers whose length is not known yet. */
const NOTES_MARGIN = 5;

type ToolContext = Archive & Pick<Engine, "config" | "emit">;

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

/** The argument that the search has under `recall.scope: project`. A change to this text voids caches too. */
const SCOPE = {
  type: "string",
  enum: ["session", "project"],
  description: "With project, it also searches earlier sessions in this folder. The default is session.",
};

export function toolsWith({ prefix = "", brief, project }: AddedTools): ToolDefinition[] {
  return (brief ? BRIEF_TOOLS : TOOLS).map(({ name, description, parameters }) => ({
    name: prefix + name,
    description,
    parameters:
      project && name === SEARCH_TOOL
        ? { ...parameters, properties: { ...asObject(parameters.properties), scope: SCOPE } }
        : parameters,
  }));
}

/** The tools under these settings, for a host that offers them itself. `folder` is where it works, if that is known yet. */
export const toolsUnder = (config: Config, { folder, prefix }: { folder?: string; prefix?: string } = {}) =>
  toolsWith({ prefix, project: maySearchProject(config, folder) });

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
  archive: ToolContext,
  findReach: () => Reach | Promise<Reach>,
  { name, input }: ToolUse,
  { rejectsUnavailable = false } = {},
): Promise<ToolResult> {
  const searches = String(name).endsWith(SEARCH_TOOL);
  if (!searches && !String(name).endsWith(RECALL_TOOL))
    throw refuse(`name must be ${SEARCH_TOOL} or ${RECALL_TOOL}, not ${name}`);
  // The casts below are safe, because `search` and `recall` validate their arguments.
  const { query, scope, handle, offset } = asObject(typeof input === "string" ? tryParse(input) : input);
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
      room: reach.asker?.answerTokens ?? Infinity,
    };
    if (searches) return answer(await searchTool(asking, query as string, scope));
    return answer(await recallTool(asking, { handle, offset: toPlainNumber(offset) ?? 0 } as RecallOptions));
  } catch (error) {
    if (!(error instanceof LeantailError) || (rejectsUnavailable && isUnavailable(error))) throw error;
    return answer({ text: error.message, isError: true }, error.code);
  }
}

const describeTime = (at: number) => `${new Date(at).toISOString().slice(0, 16)}Z`;

export function describeProvenance({ kind, tool, target, message, at, standing }: Provenance): string {
  const source = tool ? `${tool} ${kind}${target ? ` \`${target}\`` : ""}` : kind;
  return `${oneLine(quote(source), 200)} · ${message ? `message ${message}` : "system prompt"} · ${describeTime(at)}${standing ? ` · ${STANDINGS[standing]}` : ""}`;
}

interface Asking {
  archive: ToolContext;
  reach: Reach;
  recallName: string;
  /** The most tokens that the answer may take. */
  room: number;
}

function describeSession({ others }: ProjectReach, sessionId: string): string {
  const other = others.get(sessionId);
  return other ? `another session, with ${oneLine(quote(other.agent ?? "an unknown agent"), 40)}` : "this session";
}

async function searchTool({ archive, reach, recallName, room }: Asking, query: string, scope: unknown) {
  const { store, config } = archive;
  const project = scope === "project" ? await widenToProject(store, config, reach) : undefined;
  const notes = scope === "project" && !project ? [NO_PROJECT] : [];
  const shown: string[] = [];
  let [left, tokensLeft] = [ANSWER_LENGTH, room - estimateTokens(notes.join())];
  // Another session may have had another provider, and a hit shows text that nobody asked for by name.
  const maskedIds = [...(reach.handedIds ?? []), ...(project?.others.keys() ?? [])];
  for (const hit of await search(store, project ?? reach, { query, limit: MOST_HITS }, maskedIds)) {
    const place = hit.offset ? ` (offset ${hit.offset})` : "";
    const pointer = `${shown.length ? "" : `${recallName} `}${hit.handle}${place}`;
    const from = project ? ` · ${describeSession(project, hit.sessionId)}` : "";
    const text = `[${describeProvenance(hit)}${from} · ${pointer}]\n${frame("tool_text", hit.snippet.trim())}`;
    const tokens = estimateTokens(`${text}\n`);
    // The best hit is shown however little room there is.
    if (text.length >= left || (shown.length && tokens > tokensLeft)) continue;
    left -= text.length + 1;
    tokensLeft -= tokens;
    shown.push(text);
  }
  const hits = shown.join("\n") || (project ? NOTHING_IN_PROJECT : NOTHING_MATCHES);
  return { text: [hits, ...notes].join("\n"), isError: false };
}

/** The asker's own session comes first, as another may hold the same text where this model is not to see it. */
async function recallInProject({ archive, reach }: Asking, options: RecallOptions) {
  try {
    return { page: await recall(archive, reach, options) };
  } catch (error) {
    const project = errorCode(error) === "not_found" && (await widenToProject(archive.store, archive.config, reach));
    if (!project) throw error;
    const page = await recall(archive, project, options);
    return { page, from: `${describeSession(project, page.sessionId)}, on ${describeTime(page.at)}` };
  }
}

async function recallTool(asking: Asking, options: RecallOptions): Promise<ToolResult> {
  const { page, from } = await recallInProject(asking, options);
  const { media, handle, offset, length, message, around, standing } = page;
  const listNotes = (end: number) => [
    ...(from ? [`[This is from ${from}.]`] : []),
    ...(standing === "undone" ? [`[This was ${STANDINGS.undone}.]`] : []),
    ...(end < length
      ? [
          `[${formatCount(length - end)} more characters: ${asking.recallName}(${JSON.stringify({ handle, offset: end })})]`,
        ]
      : []),
    ...(around?.length ? [`[This is from message ${message}. Around it: ${describeNeighbours(around)}]`] : []),
  ];
  const forNotes = estimateTokens(listNotes(length - 1).join("\n")) + NOTES_MARGIN;
  const text = startWithin(page.text, Math.max(asking.room - forNotes, asking.room / 2));
  const notes = listNotes(offset + text.length);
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
  archive: ToolContext,
  sessionIds: string[],
  use: ToolUse,
  options?: { rejectsUnavailable: boolean },
): Promise<ToolResult> => runTool(archive, () => modelsReach(archive.store, sessionIds), use, options);
