import { frameOf } from "../formats/envelope.ts";
import { readRequest, type Shape } from "../formats/index.ts";
import { newRows, stateOf } from "../store/new-rows.ts";
import type { SessionDump } from "../store/rows.ts";
import { buildTranscript, nameSession } from "../transcript/transcript.ts";
import type { JsonObject } from "../util/json.ts";

/** A history as a session that can be searched. Nothing was sent, so it has no views and no cuts. */
export function dumpOfRequest(options: {
  format: Shape;
  request: JsonObject;
  sessionId?: string;
  /** When each item was written, by its position. */
  times?: number[];
}): SessionDump {
  const { format, request, sessionId, times = [] } = options;
  const transcript = buildTranscript(readRequest(format, request));
  const now = Date.now();
  const timeOf = (index: number) => times[transcript.messages[index]?.source.position ?? 0] || now;
  const frame = frameOf(format, request, transcript);
  const id = nameSession(transcript, sessionId).name;
  return {
    session: {
      ...stateOf({ id, format, transcript, frame, at: timeOf(transcript.messages.length - 1) }),
      createdAt: timeOf(0),
    },
    ...newRows({ transcript, held: 0, frame, timeOf }),
    cuts: [],
    records: [],
    rounds: [],
    runs: [],
    views: [],
    bills: [],
  };
}
