import { modelProfile } from "../../base/config/models.ts";
import type { Config } from "../../base/config/schema.ts";
import { refuse } from "../../base/errors.ts";
import { formatCount, oneLine } from "../../base/text.ts";
import { createTurns } from "../../base/turns.ts";
import { budgetsFor } from "../../core/policy/budgets.ts";
import { roomForReply } from "../../core/policy/limits.ts";
import type { Controls } from "../../core/policy/mode.ts";
import { isSameFile, type Pin, tokensPinned } from "../../core/policy/pins.ts";
import type { Archive } from "../engine.ts";
import { resolvePin } from "./resolve-pin.ts";
import { type Present, readSession, type SessionStatus } from "./session-status.ts";

// A control only changes what the session asks for. Its next request makes the cut, on whichever replica it reaches.

export interface Steering {
  sessionId: string;
  name: "status" | "off" | "on" | "pin" | "unpin";
  /** A file's path, a handle or a note. */
  what?: string;
  /** The hash of the user's message that asks for this, which holds a note for as long as it is in view. */
  askedIn?: string;
  present?: Present;
}

type Context = Archive & { config: Config };
type Session = Awaited<ReturnType<typeof readSession>>;

/** The least room that a reply needs beside a restored history, as a share of the window. */
const ROOM_FOR_A_REPLY = 0.1;

/** Controls that are asked for at once take effect in that order. */
const inTurn = createTurns();

/** Applies one control, and gives the session as it then stands. One that cannot be obeyed throws, and changes nothing. */
export async function steer(context: Context, steering: Steering): Promise<SessionStatus> {
  const { sessionId, name, present } = steering;
  if (name === "status") return (await readSession(context, sessionId, present)).status;
  return inTurn(sessionId, async () => {
    // It goes round again where another thread or process has changed the controls meanwhile.
    for (;;) {
      const session = await readSession(context, sessionId, present);
      const to = await CHANGES[name](context, session, steering);
      if (await context.store.setControls(sessionId, { from: session.session.controls, to }))
        return (await readSession(context, sessionId, present)).status;
    }
  });
}

/** A control of the app's holds from the user's next message on, which follows one reply. */
function locateAsking({ session }: Session, { askedIn }: Steering) {
  const messages = session.trail?.length ?? 0;
  return askedIn ? { messages, inChat: askedIn, after: session.trail?.tip } : { messages: messages + 2 };
}

const CHANGES = {
  async off({ config }: Context, session: Session, steering: Steering): Promise<Controls> {
    const { status, controls, record } = session;
    const model = record?.model ?? "";
    const { contextLength } = budgetsFor(model, config, record?.window);
    const reservesOutput = record?.reservesOutput ?? modelProfile(model, config).reservesOutput;
    const room = contextLength - roomForReply(record?.mostOutput ?? 0, contextLength, reservesOutput);
    const { tokensBefore, tokensAfter } = status;
    if (tokensAfter < tokensBefore && tokensBefore > Math.min(room, contextLength * (1 - ROOM_FOR_A_REPLY)))
      throw refuse(
        `the whole history of ${formatCount(tokensBefore)} tokens would not fit the window of ${formatCount(contextLength)} with room for a reply`,
      );
    return { ...controls, mode: "off", modeAsked: locateAsking(session, steering) };
  },

  on: async (_: Context, session: Session, steering: Steering): Promise<Controls> => ({
    ...session.controls,
    mode: "cut",
    modeAsked: locateAsking(session, steering),
  }),

  async pin(engine: Context, session: Session, steering: Steering): Promise<Controls> {
    const { status, controls } = session;
    const { sessionId, what = "", askedIn } = steering;
    if (!what.trim()) throw refuse("say what to pin: a file's path, a handle, or a note");
    const pin = await resolvePin(engine, sessionId, what.trim());
    if (pin.kind === "note" && askedIn) pin.hashes.push(askedIn);
    const others = controls.pins.filter((one) => one.what !== pin.what);
    const [needed, free] = [tokensPinned([pin]), Math.max(0, status.pinBudget - tokensPinned(others))];
    if (needed > free)
      throw refuse(
        `${oneLine(pin.what, 80)} takes ${formatCount(needed)} tokens, and only ${formatCount(free)} of the ${formatCount(status.pinBudget)} for pins are free`,
      );
    return { ...controls, pins: [...others, { ...pin, asked: locateAsking(session, steering) }] };
  },

  async unpin(_: Context, { controls }: Session, { what: given = "" }: Steering): Promise<Controls> {
    const what = given.trim();
    if (!what) throw refuse("say what to unpin: a file's path, a handle, or the start of a note");
    const isMeant = (pin: Pin) =>
      pin.kind === "file" ? isSameFile(pin.what, what.replace(/^@/, "")) : pin.what.startsWith(what);
    const exact = controls.pins.filter((pin) => pin.what === what);
    const meant = exact.length ? exact : controls.pins.filter(isMeant);
    if (meant.length !== 1)
      throw refuse(`${meant.length ? `${meant.length} pins match` : "no pin matches"} ${oneLine(what, 80)}`);
    return { ...controls, pins: controls.pins.filter((pin) => pin !== meant[0]) };
  },
};
