import { describe, expect, test } from "vitest";
import { search } from "../../src/engine/recall/search.ts";
import { bash, output, prose, rowsOf, summaryOf } from "./payloads.ts";
import { FORMATS } from "./wires.ts";

/** The part of the store's contract that is about ranking passages, and about recalling what stands around them. */
export function searchContract({ start }) {
  describe("search by passage", () => {
    test("a question finds what was said, in other forms of its words, before logs that hold them all", async () => {
      const { agent } = await start({ sessionId: "s" });
      const finding = "We abandoned the retrying uploader, since it duplicated invoices.";
      agent.reply({ text: `${prose("before", 40)}\n\n${finding}\n\n${prose("after", 40)}` }).say("Fine.");
      for (let turn = 0; turn < 70; turn++)
        agent.reply({ calls: [bash("tail", output(turn, 900, `uploader_${turn} retry abandon`))] });
      await agent.send();
      const [hit] = await agent.lean.search({ query: "Why did we abandon retries in the uploader?", sessionId: "s" });
      expect(hit).toMatchObject({ kind: "assistant", message: 2, snippet: expect.stringContaining(finding) });
      expect(hit.snippet.length).toBeLessThan(900);
      const { text } = await agent.lean.recall({ handle: hit.handle, offset: hit.offset, limit: hit.snippet.length });
      expect(text).toBe(hit.snippet);
    });

    test("a text that was read ten times is shown once, and two places in one original are both shown", async () => {
      const { agent } = await start({ sessionId: "s" });
      const file = ["zanzibar opens", prose("middle", 80), "zanzibar closes", prose("end", 80)].join("\n");
      for (let turn = 0; turn < 10; turn++) agent.reply({ calls: [bash("cat notes", `${file}\nread ${turn}`)] });
      await agent.send();
      const hits = await agent.lean.search({ query: "zanzibar", sessionId: "s" });
      expect(hits.map(({ snippet }) => snippet.match(/zanzibar \w+/)[0]).sort()).toEqual([
        "zanzibar closes",
        "zanzibar opens",
      ]);
    });

    test("a remark gains from a match beside it, unless that is out of reach", async () => {
      const { agent, store } = await start({ sessionId: "s", config: {} });
      const [older, beside, newer] = ["Zanzibar is west.", "Why zanzibar, though?", "Zanzibar is east."];
      await agent.reply({ text: older }).say(beside).pad(20).reply({ text: newer }).say("Fine.").send();
      const replies = async (admits) =>
        (await search(store, { sessionIds: ["s"], admits }, { query: "zanzibar" }))
          .filter(({ kind }) => kind === "assistant")
          .map(({ snippet }) => snippet);
      expect(await replies(() => true)).toEqual([older, newer]);
      expect(await replies(({ kind }) => kind !== "user")).toEqual([newer, older]);
    });

    test.each(["system prompt", "result"])(
      "a clock in a %s that is sent 120 times drowns no other hit",
      async (place) => {
        const { agent } = await start({ sessionId: "s", config: {} });
        agent.reply({ calls: [bash("cat", output("log", 900, "The vault unlock phrase is marmot."))] });
        for (let turn = 0; turn < 120; turn++) {
          const text = `Never print the vault unlock phrase. It is ${new Date(turn * 61_000).toISOString()}.`;
          if (place === "result") agent.reply({ calls: [bash("status", text)] });
          else
            await Object.assign(agent, { fields: { system: text } })
              .pad(1, { tokens: 20 })
              .send();
        }
        await agent.send();
        for (const sessionId of ["s", undefined]) {
          const hits = await agent.lean.search({ query: "vault unlock phrase", sessionId, limit: 3 });
          expect(hits.map(({ snippet }) => snippet).join()).toContain("marmot");
        }
      },
    );
  });

  // Of two equal passages the newer comes first, so in each of these the better one is the older.
  describe("the rank of tool text", () => {
    const rank = async (query, ...calls) => {
      const { agent } = await start({ sessionId: "s", config: {} });
      for (const call of calls) agent.reply({ calls: [call] });
      await agent.pad(20).send();
      return agent.lean.search({ query, sessionId: "s" });
    };

    test("a result whose command holds a word comes before a text that mentions it, and before its own call", async () => {
      const hits = await rank("coverage", bash("make coverage", "84% of all lines"), bash("cat todo", "more coverage"));
      expect(hits.map(({ snippet }) => snippet)).toEqual([
        "84% of all lines",
        "more coverage",
        '{"command":"make coverage"}',
      ]);
    });

    test.each([
      ["repeats a word", "quota", "quota low, quota gone", "quota low, space gone"],
      ["has the words side by side", "why is the disk quota low", "disk quotas near zero", "quotas near zero disk"],
    ])("a text that %s comes first", async (_, query, better, worse) => {
      const hits = await rank(query, bash("first", better), bash("second", worse));
      expect(hits.map(({ snippet }) => snippet)).toEqual([better, worse]);
    });

    test("two ordinary words of a question count for more than its rarest one", async () => {
      const colours = "red green blue pink grey teal gold jade plum rust lime navy sand mint rose ash".split(" ");
      const others = colours.flatMap((colour) => [`${colour} invoice`, `${colour} export`]);
      const texts = ["export of each invoice: 12", "roughly twelve or so, yes", ...others];
      const [hit] = await rank(
        "roughly how big is an invoice in an export",
        ...texts.map((text) => bash("show", text)),
      );
      expect(hit.snippet).toBe(texts[0]);
    });

    test("the words that only shape a question bring no hit", async () => {
      const hits = await rank(
        "How many replicas can there be?",
        bash("a", "replicas: 3"),
        bash("b", "there can be many"),
      );
      expect(hits.map(({ snippet }) => snippet)).toEqual(["replicas: 3"]);
    });

    test("a passage of a short file comes before the like of it in a long one", async () => {
      const file = (name, lines) => bash(`cat ${name}`, `zanzibar ${prose(name, lines)}`);
      const hits = await rank("zanzibar", file("brief", 60), file("bulky", 900));
      expect(hits.map(({ target }) => target)).toEqual(["cat brief", "cat bulky"]);
    });

    test("tool text that matches far worse than the talk gets no place ahead of it", async () => {
      const { agent } = await start({ sessionId: "s", config: {} });
      agent.reply({ calls: [bash("cat", `ledger ${prose("file", 200)}`)] });
      for (const colour of ["red", "green", "blue"]) agent.reply({ text: `The ${colour} ledger schema.` }).say("Fine.");
      await agent.send();
      const hits = await agent.lean.search({ query: "ledger schema", sessionId: "s" });
      expect(hits.map(({ kind }) => kind)).toEqual(["assistant", "assistant", "assistant", "result"]);
    });

    test("a short result is shown to the model, though forty remarks mention its subject", async () => {
      const { agent } = await start({ sessionId: "s", config: {} });
      agent.reply({ calls: [bash("npm run migrate", "ledger: 14 tables, 3 views")] });
      for (let turn = 0; turn < 40; turn++) {
        const name = turn.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit]);
        agent.reply({ text: `Next I migrate part ${name} of the ledger.`, calls: [bash("true", "ok")] });
        agent.reply({ text: `Part ${name} is done.`, calls: [bash("true", "ok")] });
      }
      await agent.send();
      const { text } = await agent.tool("session_search", { query: "What came out when we migrated the ledger?" });
      expect(text).toContain("14 tables");
    });
  });

  describe.each(FORMATS)("recall in %s", (format) => {
    test("a span's handle returns its conversation with placeholders, after a rewind and a restart too", async () => {
      const { agent } = await start({ format, config: {} });
      agent.reply({ text: "Ready." }).say("Why is the import slow?");
      agent.reply({ text: "I will **profile** it.", calls: [bash("profile", output("trace")), bash("pwd", "/app")] });
      agent.reply({ text: "It sorts twice." }).say("Mend that.").pad(30);
      const { handle, from } = rowsOf(summaryOf(await agent.compress()))[1];
      agent.items = agent.items.slice(0, 3);
      await agent.reply({ text: "Another branch." }).say("Hm.").send();
      await agent.restart();

      const { text, message } = await agent.lean.recall({ handle });
      expect(message).toBe(from);
      expect(text).toMatch(new RegExp(`n="${from}">Why is the import slow.*\\*\\*profile.*/app.*It sorts twice`, "s"));
      expect(text).not.toMatch(/Ready|Mend that|trace line 60/);
      const payload = text.match(/\[result · .* · (r_\w+)\]/)[1];
      expect((await agent.lean.recall({ handle: payload })).text).toBe(output("trace"));
      const page = await agent.lean.recall({ handle, offset: 50, limit: 40 });
      expect(page).toMatchObject({ handle, text: text.slice(50, 90), nextOffset: 90 });
    });

    test("a call shows where its result is, among twelve parallel ones, and a message where its neighbours are", async () => {
      const { agent } = await start({ format, sessionId: "s", config: {} });
      const calls = Array.from({ length: 12 }, (_, index) =>
        bash(`probe host${index}`, index ? `up ${index}` : "Fix the build."),
      );
      await agent.reply({ calls }).reply({ text: "Either retry or wait." }).say("The second, zanzibar.").pad(1).send();
      const around = async (query, kind) => {
        const { handle } = (await agent.lean.search({ query, sessionId: "s" })).find((hit) => hit.kind === kind);
        const { around: all } = await agent.lean.recall({ handle });
        const answer = (await agent.tool("session_recall", { handle })).text;
        for (const one of all) expect(answer).toContain(one.handle);
        return Promise.all(all.map(async (one) => `${one.relation}: ${(await agent.lean.recall(one)).text}`));
      };
      expect(await around("host7", "call")).toContain("result: up 7");
      expect(await around("host0", "call")).toContain("result: Fix the build.");
      expect(await around("up 9", "result")).toContain('call: {"command":"probe host9"}');
      expect(await around("zanzibar", "user")).toEqual(
        expect.arrayContaining(["before: Either retry or wait.", "after: On to step 2."]),
      );
    });
  });
}
