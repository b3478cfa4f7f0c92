import { LeantailError } from "../../../base/errors.ts";
import type { JsonObject } from "../../../base/json.ts";
import type { FoundCommand } from "../../../core/transcript/commands.ts";
import { hashText } from "../../../core/transcript/hash.ts";
import { type Assembled, assemble } from "../../../engine/assemble.ts";
import { describeOutcome, listCommands } from "../../../engine/controls/describe-status.ts";
import { type Steering, steer } from "../../../engine/controls/steer.ts";
import type { Engine, EngineCall } from "../../../engine/engine.ts";
import { readTranscript } from "../../../engine/read.ts";

/**
 * Carries out the user's command. `reply` is what leantail says in the model's place. Undefined where the message turns
 * out not to be the owner's.
 */
export async function obeyCommand(
  engine: Engine,
  call: EngineCall<JsonObject>,
  { name, argument, text, isOwners }: FoundCommand,
): Promise<(Assembled<JsonObject> & { reply?: string }) | undefined> {
  // The provider never sees this request, so at first it is only looked up.
  let assembled = await assemble(engine, { ...call, kind: "side" });
  if (!isOwners(assembled.owner)) return undefined;
  if (name === "help" || name === "mistyped") return { ...assembled, reply: listCommands(name) };
  if (name !== "status" && assembled.opensAnotherConversation) return undefined;
  if (name === "compress") {
    if (!assembled.asItCame) return assemble(engine, { ...call, kind: "compress", focus: argument });
    const doing = assembled.view.stats.mode === "watch" ? "only watches" : "is off for";
    return { ...assembled, reply: `leantail ${doing} this session, so it cuts nothing; ctx:on starts cutting.` };
  }
  try {
    // The controls are kept with the session, so one that is new has to be stored first. Without a label they follow
    // the path, so the command must be on it.
    const config = { ...engine.config, mode: engine.config.mode === "off" ? "watch" : engine.config.mode } as const;
    if (!assembled.isStored || (assembled.label === undefined && name !== "status"))
      assembled = await assemble({ ...engine, config }, { ...call, kind: "main" });
    const { sessionId, stats } = assembled.view;
    const present = { stats, transcript: readTranscript(engine, call) };
    const steering: Steering = { sessionId, name, what: argument, askedIn: hashText(text), present };
    return { ...assembled, reply: describeOutcome(name, await steer(engine, steering)) };
  } catch (error) {
    if (!(error instanceof LeantailError)) throw error;
    return { ...assembled, reply: `leantail changed nothing: ${error.message}.` };
  }
}
