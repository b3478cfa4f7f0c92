import { buildRequest, type Recording } from "../../../agents/logs/recording.ts";
import { modelProfile } from "../../../base/config/models.ts";
import type { JsonObject } from "../../../base/json.ts";
import type { Conversation, Part } from "../../../core/transcript/message.ts";
import type { Engine, View } from "../../../engine/engine.ts";
import { readRequest } from "../../../formats/index.ts";
import { listPrefixes } from "../../replay/meter.ts";
import { play } from "../../replay/play.ts";
import { enginePlayer } from "../../replay/players.ts";
import { prepareRecording } from "../../replay/prepare-recording.ts";

/** The whole history must fit beside the questions and the answers, though its size is only estimated. */
const WINDOW_SHARE = 0.7;

/** One session, as the model will read it. */
export interface Exam {
  whole: string;
  view: string;
  /** Its name in the engine's store, for the recall tools. */
  sessionId: string;
  /** How many of the session's model calls it covers. */
  calls: number;
  ofCalls: number;
}

function describePart(part: Part): string {
  if (part.kind === "media" && part.binary) return `[${part.mediaType}]`;
  if (part.kind === "call") return `[calls ${part.tool}] ${part.text}`;
  return part.kind === "result" ? `[result]\n${part.text}` : part.text;
}

// As text, a log from any agent is valid for any provider. Its calls and signed thinking would not be.
const toText = ({ messages }: Conversation) =>
  messages.map(({ role, parts }) => `## ${role}\n${parts.map(describePart).join("\n")}`).join("\n\n");

/** Plays a session through the engine, as far as the model could read all of it. Undefined where nothing was cut by then. */
export async function prepareExam(options: {
  recording: Recording;
  engine: Engine;
  model: string;
  onCall?(): void;
}): Promise<Exam | undefined> {
  const { engine, model, onCall } = options;
  const all = prepareRecording(options.recording);
  const prefixes = listPrefixes(all.transcript, Math.max(1, all.scale));
  const room = modelProfile(model, engine.config).contextLength * WINDOW_SHARE;
  const recording = { ...all, calls: all.calls.filter(({ messages }) => (prefixes[messages]?.tokens ?? 0) <= room) };
  const views: View<JsonObject>[] = [];
  const player = enginePlayer(recording, engine, (view) => views.splice(0, 1, view));
  await play({ recording, config: engine.config, player, onCall });
  const [last] = views;
  if (!last) return undefined;
  const whole = toText(readRequest(recording.wire, buildRequest(recording, recording.calls.at(-1))));
  const view = toText(readRequest(recording.wire, last.request));
  if (view === whole) return undefined;
  return { whole, view, sessionId: last.sessionId, calls: recording.calls.length, ofCalls: all.calls.length };
}
