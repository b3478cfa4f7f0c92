import { describe, expect, onTestFinished, test } from "vitest";
import { CONVENTIONS } from "../../src/agents/traits.ts";
import { spanHandle } from "../../src/core/transcript/hash.ts";
import { dumpOfRequest } from "../../src/engine/archive/dump-of-request.ts";
import { storedView } from "../../src/engine/archive/stored-request.ts";
import { storesAt } from "../../src/store/open-store.ts";
import { Agent, EAGER } from "./agent.ts";
import { recall, search } from "./as-owner.ts";
import { expectEachToExtendTheLast } from "./cache-key.ts";
import { damageContract } from "./damage-contract.ts";
import { growthContract } from "./growth-contract.ts";
import { bash, handlesIn, output, png, summaryOf, textOf, write } from "./payloads.ts";
import { conversation, history, proxied, working } from "./proxy.ts";
import { reachContract } from "./reach-contract.ts";
import { blocksAfter, buryFacts, FACTS } from "./reminders.ts";
import { searchContract } from "./search-contract.ts";
import { upgradeContract } from "./upgrade-contract.ts";
import { upkeepContract } from "./upkeep-contract.ts";
import { FORMATS, WIRES } from "./wires.ts";

const DAY = 86_400_000;
const AWKWARD = "NUL \0, half a pair \ud83d, a mark \u0001, a quote ' \" \\u0000 and 😀";

/**
 * What every store must do. `newLocation` gives an empty one, `versionOne` a copy of the oldest fixture, and `dumpText`
 * all the text that a store holds at rest.
 */
export function storeContract({ newLocation, versionOne, dumpText }) {
  const open = (location) => {
    const stores = storesAt(location);
    onTestFinished(stores.close);
    return stores;
  };
  const start = async (options = {}) => {
    const agent = await Agent.start({ store: await newLocation(), config: { eviction: EAGER }, ...options });
    const stores = open(agent.store);
    return { agent, stores, store: stores.of() };
  };
  const beside = (agent, options) => Agent.start({ store: agent.store, config: agent.config, ...options });

  test("of replicas that claim a ping together one gets it, and only for the session's last view", async () => {
    const { agent, store } = await start({ sessionId: "s", config: {} });
    const [older, last] = (await agent.work(12)).views.slice(-2);
    const claim = (from, { id }, at) => from.claimPing({ sessionId: "s", view: id, at, notSince: at - 120_000 });
    const [at, replicas] = [agent.now + 240_000, [store, open(agent.store).of(), open(agent.store).of()]];
    expect(await claim(store, older, at)).toBe(false);
    expect((await Promise.all(replicas.map((one) => claim(one, last, at)))).filter(Boolean)).toHaveLength(1);
    const usage = { promptTokens: 9, cacheReadTokens: 9, cacheWriteTokens: 0, outputTokens: 0 };
    await store.observe({ sessionId: "s", bill: { view: last.id, at, model: "m", ping: true, ...usage } });
    expect((await store.ledger("s")).bills).toMatchObject([{ ping: true }]);
    // Without the ping this would be a free cut.
    agent.now += 480_000;
    expect((await agent.send()).stats.cut).toBe("none");
  });

  test("a text that two chats hold leads the model of each only to its own neighbours", async () => {
    const { agent: ann } = await start({ sessionId: "ann" });
    const [bob, shared] = [await beside(ann, { sessionId: "bob" }), output("shared", 300, "sharedneedle")];
    for (const agent of [ann, bob])
      await agent
        .reply({ calls: [bash("cat", shared)] })
        .say(`I am ${agent.sessionId}.`)
        .send();
    const [{ handle }] = await ann.lean.search({ query: "sharedneedle" });
    const reachedBy = async (sessionId) => {
      const recall = async (one) =>
        (await ann.lean.runTool({ name: "session_recall", input: { handle: one }, sessionId })).text;
      return (await Promise.all(handlesIn(await recall(handle)).map(recall))).join().match(/I am \w+/g);
    };
    expect(await Promise.all(["ann", "bob", "cat"].map(reachedBy))).toEqual([["I am ann"], ["I am bob"], null]);
  });

  describe("cuts", () => {
    test.each(FORMATS)("a %s view extends the last across a restart, and can be written again", async (format) => {
      const { agent, store } = await start({ format, model: "claude-opus-5-5", config: {} });
      await agent.turn({
        thinking: "Hm.",
        calls: [write("a.ts", output("a")), bash("shot", "ok", { image: png(9, 9) })],
      });
      const compacted = await agent.pad(30).compress();
      await agent.restart();
      const next = await agent.pad(1, { thinking: "So." }).send();
      expect(agent.extends(next, compacted)).toBe(true);
      const { views } = await store.ledger(next.sessionId);
      expect(views).toHaveLength(3);
      expect(agent.cached((await storedView({ store, conventions: CONVENTIONS }, views[2])).request())).toEqual(
        agent.cached(next.request),
      );
    });

    test("a chain of evictions is read back whole by an instance that has seen none of it, or some", async () => {
      const { agent } = await start();
      const other = await beside(agent, { items: [] });
      for (const turns of [4, 1, 3]) {
        const last = await (await agent.work(turns)).send();
        const view = await other.lean.assemble({ format: "anthropic", request: agent.request, now: agent.now });
        expect(view.request).toEqual(last.request);
      }
      expect(agent.cuts.length).toBeGreaterThan(5);
    });

    test("reminders are repeated by a replica and after a restart, are not read once dropped, and are forgotten", async () => {
      const { agent, store } = await start({ sessionId: "s", config: {} });
      const other = await beside(agent);
      await buryFacts(agent);
      for (const { fact, question } of FACTS) {
        const asked = await agent.say(question).send();
        expect(blocksAfter(asked, question)).toEqual([expect.stringContaining(fact)]);
        const again = await other.lean.assemble({
          format: "anthropic",
          request: agent.request,
          sessionId: "s",
          now: agent.now,
        });
        expect(again.request).toEqual(asked.request);
        await agent.reply({ text: "I see." }).restart();
      }
      const [before, reminded] = [agent.views.at(-1), (await store.dump("s")).cuts.filter((cut) => cut.reminders)];
      expect(agent.extends(await agent.say("Go on.").send(), before)).toBe(true);
      expect(reminded.map(({ reminders }) => reminders.length)).toEqual([1, 1, 1]);

      agent.pad(12).now += DAY;
      expect((await agent.send()).stats).toMatchObject({ cut: "evict", tokensReminded: 0 });
      const { cuts, views } = await store.dump("s");
      const base = cuts.find(({ id }) => id === cuts.find((cut) => cut.id === views.at(-1).cut).extends);
      expect([Boolean(base.compaction), base.reminders]).toEqual([true, undefined]);
      await store.forget(["s"]);
      for (const { id } of reminded) expect(await store.readCut(id)).toBeUndefined();
    });

    test("retention takes a session's reminders with it, and not before", async () => {
      const { agent, store, stores } = await start({ sessionId: "s", config: {} });
      await (await buryFacts(agent)).say(FACTS[0].question).send();
      const reminded = (await store.dump("s")).cuts.filter((cut) => cut.reminders);
      const left = async (days) => {
        await stores.expire({ days: 30, max_mb: 0 }, Date.now() + days * DAY);
        return (await Promise.all(reminded.map(({ id }) => store.readCut(id)))).map(Boolean);
      };
      expect([await left(1), await left(31)]).toEqual([[true], [false]]);
    });

    test("a client with a clock in its first message keeps its session and its summary", async () => {
      const { agent, store } = await start({ config: {}, sessionId: "clocked" });
      const setClock = (minute) => (agent.items[0] = agent.wire.user(`Fix the build. It is 12:${minute}.`)[0]);
      await agent.work(3);
      setClock("09");
      const summary = summaryOf(await agent.pad(30).compress());
      expect(summary).toContain("Fix the build.");
      for (const minute of [10, 11, 12]) {
        setClock(minute);
        const view = await agent.pad(1).send();
        await agent.lean.observe(view, {
          usage: { input_tokens: 50, cache_read_input_tokens: view.stats.tokensAfter },
        });
        expect(summaryOf(view)).toBe(summary);
      }
      expect(await store.sessions()).toHaveLength(1);
      expect((await agent.tool("session_search", { query: "It is 12:11" })).text).toContain("12:11");
    });

    test("a pin and a mode that one instance sets are obeyed by another, and go with a dump", async () => {
      const { agent, store } = await start({ sessionId: "s", config: {} });
      const other = await beside(agent);
      await agent.pad(30).compress();
      await other.lean.pin({ sessionId: "s", what: `Mind ${AWKWARD}` });
      const pinned = await agent.pad(1).send();
      expect(textOf(pinned)).toContain("Mind NUL");
      await agent.restart();
      expect(agent.extends(await agent.pad(1).send(), pinned)).toBe(true);
      await other.lean.off({ sessionId: "s" });
      expect(summaryOf(await agent.pad(1).send())).toBeUndefined();
      const copy = open(await newLocation());
      await copy.of("ann").restore(await store.dump("s"));
      expect(await copy.of("ann").sessions()).toMatchObject([{ controls: { mode: "off", pins: [{ kind: "note" }] } }]);
      expect(await copy.tenants()).toEqual(["ann"]);
    });

    test("controls that several instances set at once all hold", async () => {
      const { agent } = await start({ sessionId: "s", config: {} });
      await agent.send();
      const [other, sessionId] = [await beside(agent), "s"];
      const pins = [0, 1, 2, 3, 4, 5].map((note) =>
        [agent, other][note % 2].lean.pin({ sessionId, what: `Note ${note}` }),
      );
      await Promise.all([...pins, other.lean.off({ sessionId })]);
      const { mode, pins: held } = await agent.lean.status({ sessionId });
      expect([mode, held.length]).toEqual(["off", 6]);
    });

    test("an end user's sessions and records are that user's own, and go with them", async () => {
      const { agent } = await start({ config: {} });
      const [ann, bob] = ["ann", "bob"].map(agent.lean.forUser);
      const asked = { format: "anthropic", request: agent.pad(30).say("About zanzibar").request, sessionId: "s" };
      const view = await ann.compress(asked);
      await ann.observe(view, { usage: { input_tokens: 2 * view.stats.tokensAfter } });
      expect(summaryOf(await bob.assemble(asked))).not.toBe(summaryOf(view));
      expect((await ann.assemble(asked)).stats).toMatchObject({ cut: "none", calibration: expect.closeTo(2, 1) });
      expect(await agent.lean.forget({ user: "ann" })).toMatchObject({ stillHeldBy: [{ sessionId: "bob:s" }] });
      await agent.lean.forget({ user: "bob" });
      expect(await dumpText(agent.store)).not.toContain("zanzibar");
    });

    test("a learnt compaction point is its tenant's own, and can be replaced and forgotten", async () => {
      const { stores, store } = await start();
      const point = { agent: "claude", model: AWKWARD, expected: 163_000 };
      const learnt = async (of) => (await of.findStoredState({ sessionId: "s", nodes: [], point })).learntPoint;
      for (const tokens of [120_000, 90_000]) await store.learnPoint({ ...point, tokens });
      expect([await learnt(store), await learnt(stores.of("ann"))]).toEqual([90_000, undefined]);
      expect(await store.points()).toEqual([{ ...point, tokens: 90_000 }]);
      await store.forgetPoints();
      expect(await learnt(store)).toBeUndefined();
    });

    test("instances that race on one conversation agree on one cut", async () => {
      const { agent, store } = await start();
      const others = await Promise.all([1, 2, 3, 4].map(() => beside(agent)));
      for (let round = 1; round <= 4; round++) {
        agent.pad(3);
        // Each has a clock of its own, which its placeholders would show.
        const views = await Promise.all(
          others.map(({ lean }, index) =>
            lean.assemble({ format: "anthropic", request: agent.request, now: (round * 9 + index) * 1000 }),
          ),
        );
        expect(new Set(views.map(textOf)).size).toBe(1);
        expect(views.filter(({ stats }) => stats.cut !== "none")).toHaveLength(1);
        expect((await store.ledger(views[0].sessionId)).views).toHaveLength(round);
      }
      expect(others.flatMap(({ warnings }) => warnings)).toEqual([]);
    });

    test("reported usage calibrates the next request, and is billed to its session", async () => {
      const { agent } = await start();
      const view = await agent.pad(3).send();
      await agent.lean.observe(view, { usage: { input_tokens: 2 * view.stats.tokensAfter, output_tokens: 5 } });
      expect((await agent.pad(1).send()).stats.calibration).toBeCloseTo(2, 1);
      const { billed } = await agent.lean.stats({ sessionId: view.sessionId });
      expect(billed).toMatchObject({ replies: 1, promptTokens: 2 * view.stats.tokensAfter, outputTokens: 5 });
    });

    test("a compress flag is answered once, by the next request", async () => {
      const { agent, store } = await start({ config: {}, sessionId: "s" });
      await agent.work(20);
      await store.flagCompress({ sessionId: "s", focus: AWKWARD });
      expect(await store.sessions()).toMatchObject([{ compressPending: true }]);
      expect((await agent.send()).stats).toMatchObject({ cut: "compact", reason: "compress" });
      expect((await agent.pad(1).send()).stats.cut).toBe("none");
    });
  });

  describe("text", () => {
    test("what a database would refuse is kept exactly, in every field", async () => {
      const sessionId = AWKWARD + "x".repeat(9000);
      const { agent, store } = await start({ sessionId, model: AWKWARD, opening: AWKWARD });
      const result = output("log", 500, `zanzibar ${AWKWARD}`);
      const request = agent.reply({ calls: [{ tool: AWKWARD, input: { command: AWKWARD }, result }] }).request;
      const view = await agent.lean.assemble({ format: "anthropic", request, sessionId, now: 1.5 });
      await agent.lean.observe(view, { usage: { input_tokens: 10.5, output_tokens: -1 } });
      const [hit] = await agent.lean.search({ query: "zanzibar \0, \ud83d", sessionId });
      expect(hit).toMatchObject({ sessionId, tool: AWKWARD, target: AWKWARD });
      expect((await agent.lean.recall({ handle: hit.handle })).text).toBe(result);
      expect(await store.sessions()).toMatchObject([{ id: sessionId, title: AWKWARD, model: AWKWARD }]);
      expect([agent.warnings, (await agent.lean.stats()).unpriced]).toEqual([[], [AWKWARD]]);
    });

    test("a result of 20 MB is found by its last words, and recalled exactly", async () => {
      const { agent } = await start();
      const result = `${Array.from({ length: 500_000 }, (_, line) => `row n${line % 200_000}x of a very long listing ......`).join("\n")} zanzibar`;
      await agent.reply({ calls: [bash("dump", result)] }).send();
      const [hit] = await agent.lean.search({ query: "zanzibar n199999x" });
      expect(result.length).toBeGreaterThan(20e6);
      expect((await agent.lean.recall({ handle: hit.handle, limit: Number.MAX_SAFE_INTEGER })).text === result).toBe(
        true,
      );
      expect(agent.warnings).toEqual([]);
    });

    test("search takes paths, punctuation, Chinese, parts of words and stray words", async () => {
      const { agent } = await start({ sessionId: "s" });
      const lines = {
        "src/main.py": "opened src/main.py today",
        "#123": "fixes #123 at last",
        "don't": "we don't know",
        ".env": "copy the .env over",
        "wrong-book": "the wrong-book flag",
        "100%_": "it is 100%_ done",
        "C:\\Users\\me": "under C:\\Users\\me there",
        数据: "这个数据库连接失败了",
        库: "这个数据库连接失败了",
        Redis: "使用Redis缓存",
        ÉCOLE: "une école ici",
        refresh: "calls rotateRefreshToken twice",
        ANZIBA: "off to zanzibar",
        "ledger xylophone locking": "the ledger is locked",
      };
      const results = [...new Set(Object.values(lines)), "main py 123 don t env wrong book 100 done"];
      await agent.reply({ calls: results.map((result) => bash("cat", result)) }).send();
      for (const sessionId of ["s", undefined]) {
        const best = async (query) => [query, (await agent.lean.search({ query, sessionId }))[0]?.snippet];
        expect(Object.fromEntries(await Promise.all(Object.keys(lines).map(best)))).toEqual(lines);
      }
      for (const query of ["", '"', "' OR 1=1 --", "NEAR(a b) *", "@tenant $1"])
        expect(await agent.lean.search({ query, sessionId: "nobody" })).toEqual([]);
    });
  });

  reachContract({ newLocation });
  searchContract({ start });
  upgradeContract({ start, open, newLocation, versionOne });
  upkeepContract({ open, newLocation });
  damageContract({ start, open });
  growthContract({ start, newLocation });

  test("a tenant's sessions, handles and search are closed to another, even for identical content", async () => {
    const stores = open(await newLocation());
    const [ann, bob, eve] = ["ann", "bob", "eve"].map(stores.of);
    const dump = dumpOfRequest({ format: "anthropic", request: history("anthropic", 2), sessionId: "same" });
    await Promise.all([ann.restore(dump), bob.restore(dump)]);
    const [{ handle }] = await search(ann, { query: "needle1z" });
    const isClosed = async (store) => {
      expect([await store.sessions(), await store.dump("same"), await store.branch(dump.session.head)]).toEqual([
        [],
        undefined,
        [],
      ]);
      for (const sessionId of ["same", undefined])
        expect(await search(store, { query: "needle1z eedle", sessionId })).toEqual([]);
      for (const one of [handle, spanHandle(dump.session.head, 3)])
        await expect(recall(store, { handle: one })).rejects.toThrow("nothing is stored");
    };
    await isClosed(eve);
    await eve.forget(["same"]);
    await ann.forget(["same"]);
    await isClosed(ann);
    expect((await recall(bob, { handle })).text).toContain("needle1z");
  });

  test("a dump restored elsewhere, even twice, is the same dump, and its conversation carries on", async () => {
    const script = ({ request }) =>
      JSON.stringify(request.messages.at(-2) ?? "").includes("session_search")
        ? working()
        : { thinking: "Hm.", calls: [{ tool: "session_search", input: { query: "build" } }] };
    const config = { eviction: { ...EAGER, timing: "priced" }, compression: { threshold_tokens: 14_000 } };
    const from = await proxied({ location: await newLocation(), config, provider: { script } });
    const client = conversation({ format: "anthropic" });
    for (let turn = 0; turn < 8; turn++) await client.turn(from.url);
    const [{ id }] = await from.store.sessions();
    await expect.poll(async () => (await from.store.ledger(id)).bills.length).toBe(16);
    const dump = await from.store.dump(id);
    expect(Math.min(dump.cuts.length, dump.rounds.length)).toBeGreaterThan(0);

    const to = await proxied({ location: await newLocation(), config, upstream: from.provider.url });
    for (let time = 0; time < 2; time++) await to.store.restore(dump);
    expect(await to.store.dump(id)).toEqual(dump);
    const { received, refusals } = from.provider;
    const [last, items] = [received.at(-2), client.items.slice(0, -2)];
    await to.post("/v1/messages", { model: "claude-opus-5-5", ...WIRES.anthropic.request(items) });
    expect(received[16].request).toEqual(last.request);
    await client.turn(to.url);
    expect(refusals).toEqual([]);
  });

  describe("forgetting", () => {
    test("leaves none of a session's text, and all of what another holds", async () => {
      const { agent: gone, store } = await start({ opening: "About kilimanjaro" });
      const kept = await beside(gone, { sessionId: "kept" });
      const shared = output("shared", 1000, "timbuktu");
      await gone.turn({ calls: [bash("cat ouagadougou", output("own", 1000, "zanzibar")), bash("b", shared)] });
      const { sessionId } = await (await gone.work(20)).compress();
      await (await kept.turn({ calls: [bash("b", shared)] })).work(4);
      expect(await dumpText(gone.store)).toMatch(/zanzibar/);

      await store.forget([sessionId]);
      expect((await dumpText(gone.store)).match(/kilimanjaro|zanzibar|ouagadougou/g)).toBe(null);
      expect(await kept.lean.search({ query: "zanzibar timbuktu" })).toMatchObject([{ sessionId: "kept" }]);
      for (const handle of handlesIn(textOf(kept.views.at(-1)))) await kept.lean.recall({ handle });
      await kept.restart();
      expect((await kept.send()).stats.reason).toBe("always");
    });

    test("takes a system prompt that only an unlabelled session's first request held", async () => {
      const { agent, store } = await start();
      const ids = [];
      for (const system of ["About zanzibar", "About timbuktu"]) {
        const messages = [{ role: "user", content: "Hi" }];
        await agent.lean.assemble({ format: "anthropic", request: { system, messages } });
        messages.push({ role: "assistant", content: `Hello ${ids.length}` }, { role: "user", content: "Go on" });
        ids.push((await agent.lean.assemble({ format: "anthropic", request: { system, messages } })).sessionId);
      }
      await store.forget([ids[0]]);
      expect(await dumpText(agent.store)).not.toContain("zanzibar");
      expect(await agent.lean.search({ query: "timbuktu" })).toMatchObject([{ sessionId: ids[1] }]);
    });

    test("leaves a branch its hidden rounds, and stores none for a session that is gone", async () => {
      const location = await newLocation();
      const recalls = { thinking: "Hm.", calls: [{ tool: "session_search", input: { query: "build" } }] };
      const script = () => (first.provider.received.length === 1 ? recalls : working());
      const first = await proxied({ location, provider: { script } });
      const client = conversation({ format: "anthropic" });
      for (let turn = 0; turn < 3; turn++) await client.turn(first.url);
      const [{ id: original }] = await first.store.sessions();
      client.items.splice(
        -3,
        3,
        ...WIRES.anthropic.results([{ id: client.items.at(-4).content.at(-1).id, result: "Other." }]),
      );
      await client.turn(first.url);
      const [{ id: branch }] = await first.store.sessions();
      const { rounds } = await first.store.dump(branch);
      expect([branch === original, rounds.length]).toEqual([false, 1]);

      await first.store.forget([original]);
      await client.turn((await proxied({ location, upstream: first.provider.url })).url);
      expectEachToExtendTheLast(first.provider.received.slice(-2));
      expect(textOf(first.provider.received.at(-1))).toContain("session_search");
      await first.store.forget([branch]);
      await first.store.saveRounds(rounds, branch);
      expect(await dumpText(location)).not.toContain("session_search");
    });

    test("retention by size takes no more than it must, and counts a text once", async () => {
      const stores = open(await newLocation());
      const dumps = Array.from({ length: 12 }, (_, index) => {
        const content = Array.from({ length: 30_000 }, (_, word) => `w${index}x${word}`).join(" ");
        const request = { messages: [{ role: "user", content }] };
        return dumpOfRequest({ format: "anthropic", request, sessionId: `s${index}` });
      });
      for (const dump of dumps) await stores.of().restore(dump);
      const size = await stores.size();
      for (const dump of dumps) await stores.of().restore(dump);
      expect((await stores.size()) / size).toBeLessThan(1.02);
      const max_mb = (0.75 * size) / 2 ** 20;
      const { sessions } = await stores.expire({ days: 0, max_mb }, Date.now() + 2 * DAY);
      expect([3, 4]).toContain(sessions);
    });

    test("a history that comes back has its thinking removed, and is stored again", async () => {
      const { agent, store } = await start({ model: "claude-opus-5-5", sessionId: "s", config: {} });
      await agent.pad(30).compress();
      await agent.work(3, { thinking: "Hm." });
      await store.forget(["s"]);
      await agent.restart();
      expect((await agent.send()).stats.reason).toBe("history");
      expect(await agent.lean.search({ query: "step 3" })).not.toEqual([]);
    });

    test("a request that a forget overtakes stores its whole history again", async () => {
      const { agent, store } = await start({ sessionId: "s", config: {} });
      let forgotten;
      agent.summarize = () => {
        forgotten ??= store.forget(["s"]);
        return forgotten.then(() => "A narrative.");
      };
      await agent.restart();
      await agent.work(20);
      const view = await agent.compress();
      expect(handlesIn(textOf(view))).not.toEqual([]);
      for (const handle of handlesIn(textOf(view))) await agent.lean.recall({ handle });
    });

    test("retention goes by age and then by size, for every tenant, and never takes a session in use", async () => {
      const stores = open(await newLocation());
      const add = (tenant, sessionId) => {
        const request = { messages: [{ role: "user", content: output(sessionId, 500_000) }] };
        // The log is old, but the session has only just come.
        return stores.of(tenant).restore(dumpOfRequest({ format: "anthropic", request, sessionId, times: [1000] }));
      };
      const left = async () =>
        (await Promise.all(["ann", "bob"].map((name) => stores.of(name).sessions())))
          .flat()
          .map(({ id }) => id)
          .sort();
      for (const [tenant, id] of [
        ["ann", "a"],
        ["bob", "b"],
        ["ann", "c"],
      ])
        await add(tenant, id);
      const [now, size] = [Date.now(), await stores.size()];
      expect(await stores.expire({ days: 1, max_mb: 1 }, now)).toEqual({ sessions: 0, oversize: true });
      expect(await stores.expire({ days: 0, max_mb: 0 }, now + 999 * DAY)).toEqual({ sessions: 0, oversize: false });
      expect(await stores.expire({ days: 90, max_mb: 4 }, now + 89 * DAY)).toEqual({ sessions: 1, oversize: false });
      expect(await left()).toEqual(["b", "c"]);
      expect(await stores.expire({ days: 90, max_mb: 0 }, now + 91 * DAY)).toMatchObject({ sessions: 2 });
      expect(await stores.size()).toBeLessThan(size / 10);
    });
  });
}
