import type { Standing } from "../../store/rows.ts";

/** How a text that has left its conversation is marked, for models and for people. */
export const STANDINGS: Record<Standing, string> = {
  earlier: "earlier history",
  undone: "taken back by a rewind or an edit",
  foreign: "copied from another chat",
};
