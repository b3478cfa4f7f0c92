import type { Config } from "../../base/config/schema.ts";
import { LeantailError } from "../../base/errors.ts";
import { chooseMode } from "../../core/policy/mode.ts";
import { pinBudget } from "../../core/policy/pins.ts";
import { sumLayers } from "../../core/policy/view-figures.ts";
import { estimateTokens } from "../../core/transcript/tokens.ts";
import type { Store } from "../../store/store.ts";
import { rememberTallies } from "../stats/tally-sessions.ts";

/** One session as it stands. While it is watched, the figures say what leantail would have done. */
export interface SessionStatus {
  mode: "cut" | "watch" | "off";
  /** The last request and its view, in tokens. */
  tokensBefore: number;
  tokensAfter: number;
  cuts: number;
  /** The share of the bill that was saved, against the agent alone. Unset until a reply has reported its usage. */
  saved?: number;
  pins: { what: string; kind: "file" | "handle" | "note"; tokens: number }[];
  /** The most tokens that the pins may take together. */
  pinBudget: number;
}

/** A status line is asked for all the time, so the figures of this many sessions are kept. */
const tallyIfChanged = rememberTallies(32);

/** All that the controls need to know of a stored session. */
export async function readSession(context: { store: Store; config: Config }, sessionId: string) {
  const { store, config } = context;
  const stored = await store.findStoredState({ sessionId, nodes: [] });
  const { session, sessionHead, controls = { pins: [] } } = stored;
  if (!session || !sessionHead) throw new LeantailError("not_found", `no session is named ${sessionId}`);
  const { ancestor } = await store.findStoredState({ sessionId, user: session.user, nodes: [sessionHead] });
  const mode = chooseMode(config, controls, ancestor?.record);
  const [{ last, stats }] = await tallyIfChanged(context, [{ id: sessionId, version: stored.ledgerVersion }]);
  const watched = mode === "watch" ? stats.watched : undefined;
  const status: SessionStatus = {
    mode: mode === "bypass" ? "off" : mode,
    tokensBefore: sumLayers(last?.whole ?? {}),
    tokensAfter: sumLayers((last?.watched && !watched ? last.whole : last?.sent) ?? {}),
    cuts: (watched ?? stats).cuts.length,
    saved: stats.billed.replies ? (watched?.wouldSave ?? stats.savedAgainstDirect).share : undefined,
    pins: controls.pins.map(({ what, kind, text }) => ({ what, kind, tokens: estimateTokens(text) })),
    pinBudget: pinBudget(last?.threshold ?? Infinity),
  };
  return { status, session, controls, last, record: ancestor?.record };
}
