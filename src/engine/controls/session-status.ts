import { settingsIn } from "../../base/config/projects.ts";
import type { Config } from "../../base/config/schema.ts";
import { LeantailError } from "../../base/errors.ts";
import { chooseMode } from "../../core/policy/mode.ts";
import { findPinned, pinBudget } from "../../core/policy/pins.ts";
import type { ViewStats } from "../../core/policy/stats.ts";
import { sumLayers } from "../../core/policy/view-figures.ts";
import { estimateTokens } from "../../core/transcript/tokens.ts";
import type { Transcript } from "../../core/transcript/transcript.ts";
import type { Store } from "../../store/store.ts";
import { computeSavings } from "../stats/savings.ts";
import type { ServerReads } from "../stats/stats.ts";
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
  /** Set in its place where the user runs the model's server. */
  reads?: ServerReads;
  /** `isPart` is set for a file that the agent has not read or written whole. */
  pins: { what: string; kind: "file" | "handle" | "note"; tokens: number; isPart?: true }[];
  /** The most tokens that the pins may take together. */
  pinBudget: number;
}

/** A status line is asked for all the time, so the figures of this many sessions are kept. */
const tallyIfChanged = rememberTallies(32);

/** The request that brings a command. The agent may have compacted or gone back since the last one that was stored. */
export interface Present {
  transcript: Transcript;
  stats: ViewStats;
}

/** All that the controls need to know of a stored session. */
export async function readSession(context: { store: Store; config: Config }, sessionId: string, present?: Present) {
  const { store, config } = context;
  const stored = await store.findStoredState({ sessionId, nodes: [] });
  const { session, sessionHead, controls = { pins: [] } } = stored;
  if (!session || !sessionHead) throw new LeantailError("not_found", `no session is named ${sessionId}`);
  const { ancestor } = await store.findStoredState({ sessionId, user: session.user, nodes: [sessionHead] });
  const mode = chooseMode(
    settingsIn(config, session.folder),
    { controls, compared: session.compared },
    ancestor?.record,
  );
  const [{ last, stats }] = await tallyIfChanged(context, [{ id: sessionId, version: stored.ledgerVersion }]);
  const watched = mode === "watch" ? stats.watched : undefined;
  const budget = pinBudget(last?.threshold ?? Infinity);
  const { pins } = present ? findPinned(present.transcript, controls.pins, budget) : controls;
  const { reads, share } = computeSavings(stats);
  const status: SessionStatus = {
    mode: mode === "bypass" ? "off" : mode,
    tokensBefore: present?.stats.tokensBefore ?? sumLayers(last?.whole ?? {}),
    tokensAfter:
      (present?.stats.watched ?? present?.stats)?.tokensAfter ??
      sumLayers((last?.watched && !watched ? last.whole : last?.sent) ?? {}),
    cuts: (watched ?? stats).cuts.length,
    reads,
    saved: share === undefined ? undefined : (watched?.wouldSave.share ?? share),
    pins: pins.map(({ what, kind, text, isPart }) => ({
      what,
      kind,
      tokens: estimateTokens(text),
      ...(isPart && { isPart }),
    })),
    pinBudget: budget,
  };
  return { status, session, controls, last, record: ancestor?.record };
}
