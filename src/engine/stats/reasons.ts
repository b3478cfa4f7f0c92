import type { CutReason } from "../../core/policy/timing.ts";

/** Why a cut was made, for people. */
export const REASONS: Record<CutReason, string> = {
  price: "old text had cost more than a cut does",
  cold: "the cache was cold, so the cut was free",
  model: "the model changed, so the cut was free",
  threshold: "the prompt reached the threshold",
  agent: "the agent would soon have compacted by itself",
  media: "the request held too many bytes or images",
  oversize: "the provider refused the request's bytes or images",
  overflow: "the prompt would not fit the window",
  refused: "the provider refused the prompt as too long",
  compress: "someone asked to compress",
  idle: "the session had been idle",
  always: "eviction.timing is always",
  settings: "a setting changed",
  off: "you turned leantail off for this session",
  pin: "a hand-over came, or you changed what is pinned",
  history: "the last cut was lost, or its thinking was refused",
};
