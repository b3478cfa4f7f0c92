import { readSketch } from "../../core/transcript/sketch.ts";
import type { Trail } from "../../store/rows.ts";
import type { KnownSession, SessionStep } from "../../store/store.ts";
import type { Caller } from "./caller.ts";
import type { Fit } from "./compare-paths.ts";
import { addLiveReply, type Learnt, type Path, repeatsExactly, startTrail, writeTrail } from "./trail.ts";

/** The session that a request belongs to, and what its view may draw on. */
export interface Placement {
  id: string;
  label?: string;
  /** The id that the store has it under until this request is committed. */
  storedId: string;
  /** Marks the cuts that this session made. It outlasts a change of id. */
  line: string;
  /** The sessions whose hidden rounds it may be sent. */
  roundsOf: string[];
  /** Set where the request is not simply the last one with more messages. */
  fit?: Fit;
  /** It may have continued a session with pins or a mode, but could not be told from a stranger. */
  leavesControls?: boolean;
  /** For a new session, the one whose history it goes on from. */
  origin?: KnownSession;
  /** What the commit changes about the session. */
  step: SessionStep;
}

export interface Arrival {
  caller: Caller;
  path: Path;
  isCompress: boolean;
  /** It comes from an agent that leantail knows, and not from an app. */
  isAgent: boolean;
}

export function placeAnew({ caller, path, isCompress }: Arrival, id: string, learnt?: Partial<Learnt>): Placement {
  const trail = startTrail(path, id, { ...learnt, unsent: isCompress || undefined });
  return { id, label: caller.label, storedId: id, line: trail.line, roundsOf: [id], step: { trail, follows: null } };
}

/** `fit` is unset where the request begins with the session's last one, exactly. */
export function placeIn(
  arrival: Arrival,
  session: KnownSession,
  { fit, id = session.id, ...learnt }: Partial<Learnt> & { fit?: Fit; id?: string } = {},
): Placement {
  const { path, isCompress } = arrival;
  const before = session.trail;
  const onlyAdds = before && !session.isLost && repeatsExactly(path, before);
  const sketchedFrom = onlyAdds ? before.length : 0;
  // Nobody knows what else a session of an older format holds.
  const trail: Trail = before
    ? writeTrail(
        path,
        {
          ...before,
          live:
            fit && fit.step !== "goes on"
              ? before.live
              : addLiveReply(path, before.live, fit?.firstNew ?? before.length),
          holdsMore: before.holdsMore || fit?.covers === false || before.system !== path.system || undefined,
          shared: (before.shared && id === session.id) || undefined,
          unsent: isCompress || undefined,
          gap: fit?.gap ?? before.gap,
          ...learnt,
        },
        sketchedFrom,
      )
    : startTrail(path, id, { holdsMore: true, ...learnt });
  const added = () =>
    path.messages.slice(before?.length).flatMap(({ sketch }) => readSketch(sketch).parts.map(({ hash }) => hash));
  return {
    id,
    label: session.label,
    storedId: session.id,
    line: trail.line,
    roundsOf: [session.id],
    fit,
    step: {
      trail,
      sketchedFrom,
      formerId: id === session.id ? undefined : session.id,
      // Other conversations under one label may run side by side, as some agents' sub-agents do.
      follows: session.isLost ? null : onlyAdds || session.label === undefined ? before?.node : undefined,
      left: fit?.left,
      regained: before?.holdsMore ? (fit?.gained ?? added()) : undefined,
    },
  };
}
