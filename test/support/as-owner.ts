import { CONVENTIONS } from "../../src/agents/traits.ts";
import { ownersReach } from "../../src/engine/reach/reach.ts";
import { recall as recallIn } from "../../src/engine/recall/recall.ts";
import { search as searchIn } from "../../src/engine/recall/search.ts";

export const search = (store, options) => searchIn(store, ownersReach(options.sessionId), options);
export const recall = (store, options) => recallIn({ store, conventions: CONVENTIONS }, ownersReach(), options);
