import { ownersReach } from "../../src/reach/reach.ts";
import { recall as recallIn } from "../../src/recall/recall.ts";
import { search as searchIn } from "../../src/recall/search.ts";

export const search = (store, options) => searchIn(store, ownersReach(options.sessionId), options);
export const recall = (store, options) => recallIn(store, ownersReach(), options);
