import type { JsonObject } from "../../base/json.ts";
import { buildTranscript } from "../../core/transcript/build-transcript.ts";
import type { Conventions } from "../../core/transcript/conventions.ts";
import { readEnvelope } from "../../formats/envelope.ts";
import { type MessageFormat, readRequest } from "../../formats/index.ts";
import { describeSession } from "../../store/describe-session.ts";
import { newRows } from "../../store/new-rows.ts";
import type { SessionDump } from "../../store/rows.ts";
import { idOfLog } from "../../store/session-id.ts";
import { readPath, startTrail } from "../reach/trail.ts";

/** A history as a session that can be searched. Nothing was sent, so it has no views and no cuts. */
export function dumpOfRequest(options: {
  format: MessageFormat;
  request: JsonObject;
  conventions: Conventions;
  sessionId?: string;
  /** When each item was written, by its position. */
  times?: number[];
  /** The time of an item that has none. By default it is now. */
  undatedAt?: number;
}): SessionDump {
  const { format, request, conventions, sessionId, times = [], undatedAt = Date.now() } = options;
  const transcript = buildTranscript(readRequest(format, request, conventions));
  const writtenAt = (index: number) => times[transcript.messages[index]?.source.position ?? 0] || undatedAt;
  const envelope = readEnvelope(format, request, transcript);
  const id = sessionId ?? idOfLog(transcript);
  const at = writtenAt(transcript.messages.length - 1);
  const session = describeSession({ id, label: sessionId, format, transcript, envelope, at });
  return {
    session: { ...session, createdAt: writtenAt(0) },
    trail: startTrail(readPath(transcript), id),
    ...newRows({ transcript, held: 0, envelope, writtenAt }),
    cuts: [],
    records: [],
    rounds: [],
    runs: [],
    views: [],
    bills: [],
  };
}
