import { LRUCache } from "lru-cache";
import { isKnownModel } from "../../base/config/models.ts";
import { errorMessage } from "../../base/errors.ts";
import type { RunningRounds } from "../../engine/engine.ts";
import { whose } from "../../engine/events/events.ts";
import type { KnownRefusal } from "../../formats/codec.ts";
import { wireCodecFor } from "../../formats/index.ts";
import type { ModelCall } from "./context.ts";
import { guessRefusal } from "./guess-refusal.ts";
import type { Prepared } from "./jobs/prepare.ts";
import { describeRefusal, learnFromRefusal } from "./learn-from-refusal.ts";
import { prepareView } from "./prepare-view.ts";

export interface Repair {
  mended: Prepared;
  /** Set for a guess, which the session knows nothing of until this says that the provider has taken the view. */
  confirm?(): Promise<void>;
}

/** Each session's last guess, unless it proved right. A request gets one repair, so the next starts with another guess. */
const unproven = new LRUCache<string, KnownRefusal["of"]>({ max: 1000, ttl: 3_600_000 });

const NO_BODY = new Uint8Array();

/** The view for a second try. Undefined where the refusal is none that another view could mend. */
export async function repair(
  call: ModelCall,
  refused: Prepared,
  { error, status, rounds }: { error: string; status?: number; rounds?: RunningRounds },
): Promise<Repair | undefined> {
  const [{ context, route, url }, { sessionId, model }] = [call, refused.view];
  const read = wireCodecFor(route.format).endpoint.readRefusal(error, status);
  const likely = read ? guessRefusal(read, refused, isKnownModel(model, context.config())) : [];
  const session = `${url.origin} ${sessionId}`;
  const next = likely.findIndex(({ of }) => of === unproven.get(session)) + 1;

  for (const refusal of [...likely.slice(next), ...likely.slice(0, next)]) {
    const { isGuess } = refusal;
    const later = { rounds, correction: learnFromRefusal(refusal, refused) };
    const mended = await prepareView(call, { ...later, guess: isGuess ? "trial" : undefined });
    const changed = mended && Buffer.compare(mended.body ?? NO_BODY, refused.body ?? NO_BODY) !== 0;
    context.log(
      `the provider ${isGuess ? "may have " : ""}refused ${describeRefusal(refusal)}; ${changed ? "retrying with a repaired view" : "no view can mend that"}`,
    );
    if (!changed) continue;
    const about = whose({ id: sessionId, label: refused.label, user: call.facts.caller.user });
    context.emit?.({ type: "repair", ...about, of: refusal.of, isGuess: Boolean(isGuess) });
    if (!isGuess) return { mended };
    unproven.set(session, refusal.of);
    const confirm = async () => {
      unproven.delete(session);
      await prepareView(call, { ...later, guess: "proven" }).catch((fault: unknown) =>
        context.log(errorMessage(fault)),
      );
    };
    return { mended, confirm };
  }
  return undefined;
}
