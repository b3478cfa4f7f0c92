import { notFound, refuse } from "../../base/errors.ts";
import { asObject } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import { budgetsFor } from "../../core/policy/budgets.ts";
import { codecFor, wireCodecFor } from "../../formats/index.ts";
import { toListed } from "../../store/list-session.ts";
import { writeJsonl } from "../archive/write-jsonl.ts";
import { assemble } from "../assemble.ts";
import { type Steering, steer } from "../controls/steer.ts";
import type { AssembleOptions, View } from "../engine.ts";
import { observeUsage } from "../observe.ts";
import type { LibraryEngine } from "../open-engine.ts";
import { appCaller } from "../reach/caller.ts";
import { forget } from "../reach/forget.ts";
import { namedReach, ownersReach } from "../reach/reach.ts";
import { checkString, checkWhole } from "../recall/check.ts";
import { recall } from "../recall/recall.ts";
import { search } from "../recall/search.ts";
import { runTool, toolsUnder } from "../recall/tools.ts";
import { readStats } from "../stats/read-stats.ts";
import { callWork } from "./call-work.ts";
import type { LeantailCalls } from "./leantail.ts";
import { checkUser, userSessions } from "./user-sessions.ts";

/** The library's calls for one end user, or with none for the app itself. */
export function createCalls(engine: LibraryEngine, user?: string): LeantailCalls {
  const { store, config } = engine;
  const sessions = userSessions(store, user);

  async function viewFor<Request>(
    { format, request, sessionId, now }: AssembleOptions<Request>,
    kind: "main" | "compress",
    focus?: string,
  ): Promise<View<Request>> {
    const caller = appCaller(sessionId, user);
    const { view, label } = await assemble(engine, { format, request, caller, now, kind, focus, wayIn: "library" });
    const work = callWork(engine);
    // The model should not wait for the index. Where nobody takes this work, `observe` or a search does it.
    if (engine.waitUntil) work.indexIfWaiting(view.sessionId);
    await work.end();
    return label === undefined || label === view.sessionId
      ? view
      : { ...view, sessionId: label, storedAs: view.sessionId };
  }
  const control =
    (name: Steering["name"]) =>
    async ({ sessionId, what = "" }: { sessionId: string; what?: string }) => {
      checkString("what", what);
      return steer(engine, { sessionId: await sessions.require(sessionId), name, what });
    };

  async function listWanted(call: string, given: { sessionId?: string; user?: string }) {
    if ((given.sessionId === undefined) === (given.user === undefined))
      throw refuse(`${call} takes a sessionId or a user`);
    if (given.sessionId !== undefined) return { sessionIds: await sessions.requireAll(given.sessionId) };
    const whose = checkUser(given.user);
    const all = whose === (user ?? whose) ? await store.sessions({ user: whose }) : [];
    if (!all.length) throw notFound(`no session is of the user ${oneLine(whose, 100)}`);
    return { sessionIds: all.map(({ id }) => id), user: whose };
  }

  return {
    assemble: (given) => viewFor(given, "main"),
    async compress(given) {
      checkString("focus", given.focus ?? "");
      return viewFor(given, "compress", given.focus ?? undefined);
    },
    async observe(view, reply) {
      const given = asObject(reply);
      const [codec, usage] = [codecFor(view.format), asObject(given.usage ?? given.usageMetadata)];
      await observeUsage(engine, { view, usage: codec.readUsage(usage), isSum: codec.sumsRounds?.(usage) });
      const work = callWork(engine);
      work.indexIfWaiting(view.storedAs ?? view.sessionId);
      await work.end();
    },
    search: async (given) =>
      sessions.rename(await search(store, ownersReach(await sessions.select(given.sessionId)), given)),
    async recall(given) {
      const page = await recall(engine, ownersReach(await sessions.select(undefined)), given);
      return (await sessions.rename([page]))[0] ?? page;
    },
    budgets(model) {
      checkString("model", model);
      return budgetsFor(model, config);
    },
    tools: (format) => structuredClone(toolsUnder(config)).map(wireCodecFor(format).defineTool),
    async runTool({ sessionId, ...use }) {
      if (!sessionId) throw refuse("runTool needs the view's sessionId: a model reaches only its own session");
      const names = [sessionId].flat();
      for (const name of names) checkString("sessionId", name);
      return runTool(engine, () => namedReach(store, { user, names }), use);
    },
    async stats({ sessionId, since } = {}) {
      if (since !== undefined) checkWhole("since", since, 0);
      return readStats(engine, { sessionId: await sessions.select(sessionId), since });
    },
    status: control("status"),
    off: control("off"),
    on: control("on"),
    pin: control("pin"),
    unpin: control("unpin"),
    async sessions() {
      if (user === undefined) return (await store.sessions()).map(toListed);
      return (await store.sessions({ user })).map((one) => toListed({ ...one, id: one.label ?? one.id }));
    },
    async export(given) {
      const { sessionIds, user: whose } = await listWanted("export", given);
      let jsonl = "";
      for (const id of whose === undefined ? sessionIds.slice(0, 1) : sessionIds) {
        const dump = await store.dump(id);
        if (dump) jsonl += [...writeJsonl(dump)].join("");
      }
      if (!jsonl) throw notFound("this session has just been forgotten");
      return jsonl;
    },
    async forget(given) {
      const wanted = await listWanted("forget", given);
      const leaving = (await store.withSubAgents(wanted.sessionIds)).map((sessionId) => ({ sessionId }));
      // Their labels go with them.
      const names = await sessions.rename(leaving);
      const mayName = (holder?: string) => user === undefined || holder === user;
      const { stillHeldBy, stillQuotedBy } = await forget(store, { ...wanted, mayName }).finally(engine.clearMemory);
      return {
        sessions: names.map(({ sessionId }) => sessionId),
        stillHeldBy: await sessions.rename(stillHeldBy),
        ...(stillQuotedBy && { stillQuotedBy }),
      };
    },
  };
}
