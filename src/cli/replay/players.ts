import { buildRequest } from "../../agents/logs/recording.ts";
import { modelProfile } from "../../base/config/models.ts";
import type { JsonObject } from "../../base/json.ts";
import { sum } from "../../base/lists.ts";
import { RecentLists } from "../../base/recent-lists.ts";
import type { PromptBlock } from "../../core/policy/plan-marks.ts";
import { RECALL_TOOLS_TOKENS } from "../../core/policy/view-figures.ts";
import { type Built, buildTranscript } from "../../core/transcript/build-transcript.ts";
import type { MeasuredMessage } from "../../core/transcript/measure.ts";
import type { Conversation, Message, Part } from "../../core/transcript/message.ts";
import { SEARCH_TOOL } from "../../core/transcript/tool-kinds.ts";
import { originalsIn, type ToolCall, type Transcript } from "../../core/transcript/transcript.ts";
import { assemble } from "../../engine/assemble.ts";
import type { Engine, View } from "../../engine/engine.ts";
import { observeUsage } from "../../engine/observe.ts";
import { appCaller } from "../../engine/reach/caller.ts";
import { runModelsTool } from "../../engine/recall/tools.ts";
import type { Usage } from "../../formats/codec.ts";
import { codecFor, readRequest } from "../../formats/index.ts";
import { type Shown, toShown } from "./facts.ts";
import { listOpening, listPrefixes, type OpeningPrefix, type Prefix } from "./meter.ts";
import type { PreparedCall, PreparedRecording } from "./prepare-recording.ts";

/** What a player sends, as the cache and the reader see it. */
export interface Prompt {
  prefixes: Prefix[];
  opening?: OpeningPrefix[];
  shown: Shown[];
}

/** A way to manage context, for the length of one session. */
export interface Player {
  /** What it adds to every prompt to define tools of its own. */
  toolTokens?: number;
  send(call: PreparedCall): Promise<Prompt>;
  observe?(usage: Usage): Promise<void>;
  /** Told that a ping has renewed the cache of the last prompt. */
  notePing?(at: number): void;
  /** What the model would be told. */
  search?(query: string): Promise<string>;
}

/** Each prompt repeats most of the one before. With no room, only the latest is kept. */
const lastPrompt = new RecentLists<MeasuredMessage, Built>(1);

function toPrompt({ scale }: PreparedRecording, conversation: Conversation, marked?: PromptBlock[]): Prompt {
  const transcript = buildTranscript(conversation, lastPrompt.follow(""));
  return {
    prefixes: listPrefixes(transcript, scale),
    opening: marked && readOpening(transcript, marked, scale),
    get shown() {
      return toShown(originalsIn(transcript.messages));
    },
  };
}

/** The view's system prompt and the blocks of its first message, with their marks. */
function readOpening(transcript: Transcript, marked: PromptBlock[], scale: number): OpeningPrefix[] {
  const blocks = transcript.conversation.messages[0]?.parts.map(({ text }) => text) ?? [];
  const start = marked.findIndex(({ role }) => role !== "fixed");
  const marks = [marked[start - 1], ...marked.slice(start, start + blocks.length)].map((block) => block?.mark);
  return listOpening(transcript, { blocks, marks, scale });
}

/** The whole engine, with its store and its search. */
export function enginePlayer(
  recording: PreparedRecording,
  engine: Engine,
  onView = (_view: View<JsonObject>) => {},
): Player {
  const { wire: format, times, client } = recording;
  let view: View<JsonObject>;
  return {
    toolTokens: RECALL_TOOLS_TOKENS,
    async send(call) {
      // A log leaves out the cache marks that its agent sent.
      const request = { cache_control: { type: "ephemeral" }, ...buildRequest(recording, call) };
      ({ view } = await assemble(engine, {
        format,
        request,
        caller: appCaller(),
        client,
        now: call.at,
        kind: "main",
        wayIn: "library",
        times,
      }));
      onView(view);
      const style = modelProfile(view.model, engine.config).marks;
      const marked = style && codecFor(format).marker?.read(view.request, style)?.blocks;
      return toPrompt(recording, readRequest(format, view.request), marked);
    },
    observe: (usage) => observeUsage(engine, { view, usage }),
    search: async (query) =>
      (await runModelsTool(engine, [view.sessionId], { name: SEARCH_TOOL, input: { query } })).text,
  };
}

type Changes = Map<Part, string | undefined>;

/** A message with these parts given another text or, where that is undefined, removed. */
function withChanges(message: Message, changes: Changes): Message {
  if (!message.parts.some((part) => changes.has(part))) return message;
  const parts = message.parts.flatMap((part): Part[] => {
    const text = changes.get(part);
    if (!changes.has(part)) return [part];
    return text === undefined ? [] : [{ ...part, text }];
  });
  // With the client's own items, it would pass for the message as it was.
  return { ...message, items: [parts], parts };
}

export function promptWith(recording: PreparedRecording, call: PreparedCall, changes: Changes): Prompt {
  const { conversation } = recording.transcript;
  const messages = conversation.messages.slice(0, call.messages).map((message) => withChanges(message, changes));
  return toPrompt(recording, { ...conversation, messages });
}

/** The simple rule: once the prompt passes `trigger` tokens, clear every result but the newest `keep`, for good. */
export function clearingPlayer(
  recording: PreparedRecording,
  { trigger, keep }: { trigger: number; keep: number },
): Player {
  const { conversation } = recording.transcript;
  const [changes, messages]: [Changes, Message[]] = [new Map(), [...conversation.messages]];
  return {
    async send(call) {
      const originals = originalsIn(recording.transcript.messages.slice(0, call.messages));
      const tokens =
        recording.transcript.preamble.tokens + sum(originals, (one) => (changes.has(one.part) ? 0 : one.tokens));
      if (tokens * recording.scale > trigger) {
        const answered = originals.filter(({ part }) => part.kind === "result").map((result) => result.call);
        const old = new Set<ToolCall | undefined>(answered.slice(0, -keep));
        for (const { part, message, call: owner } of originals) {
          if (!owner || !old.has(owner) || changes.has(part) || !["result", "media"].includes(part.kind)) continue;
          changes.set(part, part.kind === "result" ? "[cleared]" : undefined);
          messages[message.index] = withChanges(message.source, changes);
        }
      }
      return toPrompt(recording, { ...conversation, messages: messages.slice(0, call.messages) });
    },
  };
}
