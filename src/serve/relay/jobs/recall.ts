import { errorMessage } from "../../../base/errors.ts";
import { bodyLimit } from "../../../base/limits.ts";
import { dumpOfRequest } from "../../../engine/archive/dump-of-request.ts";
import type { Engine, EngineCall } from "../../../engine/engine.ts";
import { causeOf, type Emit, whose } from "../../../engine/events/events.ts";
import { withRememberedRounds } from "../../../engine/hidden-rounds.ts";
import { runModelsTool, type ToolResult, type ToolUse } from "../../../engine/recall/tools.ts";
import { openStore } from "../../../store/open-store.ts";
import type { HiddenRounds } from "../../../store/rows.ts";
import { decompress } from "../bodies.ts";
import type { JobOptions } from "./index.ts";
import { type BodyFormat, readBody } from "./read-body.ts";

/** Answers one of the model's recall calls. With the store out of reach, the client's own request still holds every original. */
export async function answerRecall(
  engine: Engine,
  {
    bodyFormat,
    sessionId,
    answerTokens,
    ...asked
  }: ToolUse & { bodyFormat: BodyFormat & Pick<EngineCall, "caller">; sessionId: string; answerTokens?: number },
  { body = [] }: JobOptions,
): Promise<ToolResult> {
  const { config, conventions, emit } = engine;
  try {
    return await runModelsTool(engine, [sessionId], asked, { rejectsUnavailable: true });
  } catch (error) {
    const about = whose({ ...bodyFormat.caller, id: sessionId });
    emit?.({ type: "fallback", ...about, to: "recall_from_request", cause: causeOf(error) });
    const { format, contentEncoding } = bodyFormat;
    const bytes = await decompress(body, contentEncoding, bodyLimit(config.limits));
    // A view's handles can name what the client never saw.
    const request = withRememberedRounds(engine, {
      format,
      request: readBody(engine, bodyFormat, bytes).request,
      sessionId,
    });
    const temporary = await openStore(":memory:");
    try {
      const dump = dumpOfRequest({ format, request, sessionId, conventions });
      // It holds no other session of the folder, and the answer must not say that those were searched.
      await temporary.restore({ ...dump, session: { ...dump.session, folder: undefined, answerTokens } });
      const asAsked: Emit = (event) => emit?.({ ...event, ...about });
      return await runModelsTool({ store: temporary, config, conventions, emit: asAsked }, [sessionId], asked);
    } finally {
      await temporary.close();
    }
  }
}

export async function saveRounds(
  { store, warn }: Engine,
  { rounds, sessionId }: { rounds: HiddenRounds[]; sessionId: string },
): Promise<void> {
  await store
    .saveRounds(rounds, sessionId)
    .catch((error: unknown) => warn(`${errorMessage(error)}; recall rounds are kept in memory until it is back`));
}
