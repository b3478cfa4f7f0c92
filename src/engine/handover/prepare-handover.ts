import type { JsonObject } from "../../base/json.ts";
import type { CheckFile } from "../../core/handover/list-files.ts";
import type { HandedSession } from "../../core/handover/tell-session.ts";
import { HANDOVER_TOKENS, writeHandover } from "../../core/handover/write-handover.ts";
import type { Handover } from "../../core/policy/handover.ts";
import { buildTranscript } from "../../core/transcript/build-transcript.ts";
import { MESSAGE_FORMATS, readRequest } from "../../formats/index.ts";
import type { SessionState } from "../../store/rows.ts";
import { storedRequest } from "../archive/stored-request.ts";
import type { Archive, Engine } from "../engine.ts";
import { readFirstSeen } from "../first-seen.ts";

/** The new agent's model is not known yet, so shorter texts are kept for small windows. */
const LENGTHS = [HANDOVER_TOKENS - 100, 8000, 2500];
const MOST_SESSIONS = 8;

type Link = Handover["from"][number];
type Context = Archive & Pick<Engine, "config">;

export interface Asked {
  /** Its `head` ends the history that is told. */
  session: SessionState;
  /** That history, where it comes from a log. `times` says when each item was written, by its position. */
  logged?: { request: JsonObject; times: number[] };
  focus?: string;
  /** Gives what compares a session's files with the disk, if they are on it. */
  checkFilesOf?(session: Pick<HandedSession, "folder" | "endedAt">): CheckFile | undefined;
}

async function readHanded(
  { store, conventions }: Archive,
  link: Link,
  { logged, checkFilesOf }: Omit<Asked, "session">,
) {
  const format = MESSAGE_FORMATS.find((one) => one === link.format);
  if (!format) return [];
  const request = logged?.request ?? (await storedRequest(store, { ...link, format }));
  const transcript = buildTranscript(
    readRequest(format, request, { ...conventions, namesByPurpose: true, quotesUser: true }),
  );
  const seen = logged
    ? transcript.messages.map(({ source }) => logged.times[source.position])
    : await readFirstSeen(store, transcript);
  const times = seen.map((time) => time || link.endedAt);
  return [{ ...link, transcript, times, checkFile: checkFilesOf?.(link) }];
}

/** A session's history does not hold what it was itself handed, so those sessions are told again, unless they are forgotten. */
async function gather(context: Context, asked: Asked) {
  const { id, format, frame, head, agent, folder, user, updatedAt: endedAt, controls } = asked.session;
  const now = Date.now();
  const from: Link[] = [{ id, format, frame, head, agent, folder, endedAt, until: Math.max(now, endedAt + 1) }];
  for (const link of controls?.handover?.from.slice(0, MOST_SESSIONS - 1) ?? []) {
    const { held, session } = await context.store.findStoredState({ sessionId: link.id, user, nodes: [link.head] });
    if (held && !session?.isLost && session?.user === user) from.push(link);
  }
  const sessions: HandedSession[] = [];
  for (const link of from)
    sessions.push(...(await readHanded(context, link, link === from[0] ? asked : { ...asked, logged: undefined })));
  return { from, options: { sessions, config: context.config, focus: asked.focus, now } };
}

/** The hand-over of a session, for a new session to begin with. Its handles work only if the store holds that history. */
export async function prepareHandover(context: Context, asked: Asked): Promise<Handover> {
  const { from, options } = await gather(context, asked);
  const texts = new Set(LENGTHS.map((budget) => writeHandover({ ...options, form: "framed", budget })));
  return { at: options.now, from, texts: [...texts] };
}

/** The same for a person, or for a tool that leantail is not in front of. */
export async function writeMarkdownHandover(context: Context, asked: Asked): Promise<string> {
  const { options } = await gather(context, asked);
  return writeHandover({ ...options, form: "markdown", budget: HANDOVER_TOKENS - 1 });
}
