import { expect, test } from "vitest";
import { Agent } from "../support/agent.ts";
import { bash, output, prose, read, rowsOf, summaryOf, userFramesOf, word } from "../support/payloads.ts";
import { FORMATS } from "../support/wires.ts";

const summarise = async (agent) => summaryOf(await agent.pad(14).compress());

/** More talk than any summary holds. */
function chat(agent, spans, ask = (span) => `Why does ${word(span)} call src/${word(-span)}.ts so late?`) {
  for (let span = 0; span < spans; span++) agent.reply({ text: prose(span, 12) }).say(ask(span));
  return agent;
}

test.each(FORMATS)("requests, replies and what was done stand in their order in %s", async (format) => {
  const agent = await Agent.start({ format });
  agent.reply({ text: "We could:\n1. **Pin** the `left_pad` version.\n2. Drop it.\n\nWhich?" }).say("do 1");
  agent.reply({
    text: "The lock file is stale.",
    calls: [bash("cd /app && npm test 2>&1 | tail", "Tests: 12 passed")],
  });
  agent.reply({ calls: [bash("git add . && git push origin fix", " 1a2b3c..4d5e6f  fix -> fix")] });
  const summary = await summarise(agent.reply({ text: "It is pinned." }).say("Thanks."));
  expect(summary.replace(/^### .*\n|<\/?(assistant_text|user_message)[^>]*>\n?/gm, "")).toContain(
    [
      "We could:\n1. Pin the left_pad version.\n2. Drop it.\nWhich?\ndo 1The lock file is stale.",
      "[ok: `npm test` <tool_text>Tests: 12 passed</tool_text>]",
      "[`git push origin fix` <tool_text>1a2b3c..4d5e6f fix -> fix</tool_text>]",
      "It is pinned.",
    ].join("\n"),
  );
});

test("a reply keeps its middle and its short code, and loses only long code", async () => {
  const finding = "The cause is a second sort in [the importer](/home/ann/app/src/import.ts).";
  const text = [prose("a", 30), "```sh\nmake fast\n```", finding, `\`\`\`\n${output("code")}\n\`\`\``, prose("b", 30)];
  const summary = await summarise((await Agent.start()).reply({ text: text.join("\n\n") }).say("Go on."));
  expect(summary).toContain(
    `${prose("a", 30)}\n\`make fast\`\nThe cause is a second sort in the importer (import.ts).`,
  );
  expect(summary).toMatch(/\[125 lines of code: .*\]/);
  expect(summary).toContain(prose("b", 30));
});

test.each([60, 400, 3000])("of %i spans none is absent, and the older are briefer", async (spans) => {
  const agent = chat(await Agent.start(), spans, (span) => `And ${word(span)}?`);
  const view = await agent.pad(14).compress();
  const rows = rowsOf(summaryOf(view));
  expect(view.stats.tokensAfter).toBeLessThan(60_000);
  expect(rows.map(({ from }) => from)).toEqual([1, ...rows.slice(0, -1).map(({ to }) => to + 1)]);
  expect(rows.at(-1).to).toBe(agent.items.length - view.request.messages.length + 1);
  for (const { text } of rows) expect(text).toMatch(/<(user_message|assistant_text)/);
  const density = ({ text, from, to }) => text.length / (to - from + 1);
  if (spans > 60) expect(density(rows[1])).toBeLessThan(density(rows.at(-3)));

  const { text } = await agent.lean.recall({ handle: rows[1].handle, limit: 1e7 });
  expect(text).toContain(`n="${rows[1].from}">And `);
  expect(text).toContain(prose(rows[1].to / 2 - 1, 12));
});

test.each([
  ["English", (one) => `The ${one} cache is dropped on every deploy, which is slow. `, /(slow\.|\[…\])$/],
  ["Chinese", (one) => `每次部署都會清掉 ${one} 的快取，所以很慢。`, /(很慢。|\[…\])$/],
])("a reply in %s is shortened between sentences", async (_, sentence, ending) => {
  const agent = await Agent.start();
  for (let span = 0; span < 150; span++)
    agent.reply({ text: Array.from({ length: 30 }, (_, at) => sentence(word(`${span} ${at}`))).join("") }).say("ok");
  const replies = (await summarise(agent)).match(/(?<=<assistant_text>).*(?=<\/assistant_text>)/g).slice(0, 100);
  expect(replies.filter((reply) => reply.includes("[…]")).length).toBeGreaterThan(50);
  for (const piece of replies.flatMap((reply) => reply.split(/ \[…\]\s?/))) expect(piece).toMatch(ending);
});

test("the options that a short answer refers to outlast the rest of their reply", async () => {
  const options = ["1. Shard the table by tenant.", "2. Move old rows to an archive."];
  const text = [
    prose("intro", 10),
    ...options.map((option) => `${option} ${prose(option, 8).replaceAll("\n", " ")}`),
    "Which?",
  ];
  const summary = await summarise(chat((await Agent.start()).reply({ text: text.join("\n") }).say("the second"), 400));
  expect(summary).toMatch(new RegExp(`${options[0]}.*${options[1]}.*Which\\?.*">the second<`, "s"));
  expect(summary).not.toContain(prose(options[0], 8).split("\n").at(-1));
});

test("a long specification stays, and a pasted log keeps its ends, its handle and the words around it", async () => {
  const log = (name) =>
    Array.from({ length: 200 }, (_, at) => `2026-01-02 10:00:${at} [${name}] job=${at} ok`).join("\n");
  const pasted = `Look at this:\n${log("web")}\n\nNever restart the database.\n\n${log("db")}`;
  const agent = (await Agent.start({ opening: prose("spec", 200) })).reply({ text: "Understood." }).say(pasted);
  const [spec, paste] = userFramesOf(await summarise(agent.reply({ text: "I see." }).say("Go on.")));
  expect(spec).toBe(prose("spec", 200));
  expect(paste).toMatch(/^Look at this:.*job=0 .*Never restart the database\..*\[db\] job=199 ok$/s);
  expect(paste.length).toBeLessThan(1500);
  expect((await agent.lean.recall({ handle: paste.match(/r_\w+/)[0] })).text).toBe(pasted);
});

test.each([
  [
    "a time",
    (at) => `Periodic check at ${at.toISOString()}. Work through the due list, and answer QUIET if it is empty.`,
  ],
  [
    "a weekday",
    (at) =>
      `[${at.toUTCString()}] Routineprüfung: Arbeite die fälligen Punkte ab, und antworte sonst nur mit QUIET, ohne alte Aufgaben wieder aufzunehmen.`,
  ],
  ["nothing", () => "continue"],
])("check-ins that differ in %s fold into a count, and what happened between them stays", async (_, beat) => {
  const agent = await Agent.start({ format: "openai-chat" });
  for (let hour = 0; hour < 1500; hour++) {
    agent
      .reply({ calls: [bash("due", `0 due at ${hour}:00`)] })
      .reply({ text: hour === 100 ? "The rent is due." : "QUIET" });
    if (hour === 40) agent.say("My locker is number 12.").reply({ text: "Noted." });
    agent.say(beat(new Date(hour * 3_600_000)));
  }
  const summary = summaryOf(await agent.compress());
  expect(summary).toMatch(/My locker is number 12\..*repeated \d+× .*The rent is due\./s);
  expect(summary.length).toBeLessThan(8000);
});

test("requests that differ only in a number are each kept", async () => {
  const agent = await Agent.start();
  const requests = Array.from({ length: 12 }, (_, issue) => `Close issue ${issue}.`);
  for (const request of requests) agent.reply({ text: "Done." }).say(request);
  expect(userFramesOf(await summarise(agent)).slice(1)).toEqual(requests);
});

test.each([
  [
    "Não faça deploy às sextas-feiras sem me perguntar antes, nem que a mudança seja pequena.",
    "Renomeie % para % em %/%.ts e ajuste %.",
  ],
  ["앞으로는 나에게 먼저 묻지 않고 운영 서버에 배포하지 마세요.", "%/%.ts 에서 % 이름을 % 로 바꾸고 % 도 고쳐 주세요."],
  ["以後沒有先問過我，就不可以部署到正式環境。", "把 %/%.ts 裡的 % 改名為 %，並更新 %。"],
])("the standing order %j outlasts 2,500 everyday requests", async (order, everyday) => {
  let serial = 0;
  const ask = (span) => (span === 7 ? order : everyday.replaceAll("%", () => word(serial++)));
  const summary = await summarise(chat(await Agent.start(), 2500, ask));
  expect(summary).toContain("requests left out");
  expect(userFramesOf(summary)).toContain(order);
});

test.each([
  ["mcp__mail__send_email", { to: "ines", subject: "Dinner", body: `The venue is booked. ${prose("mail", 30)}` }],
  ["chat", { action: "post", channel: "ines", text: "The venue is booked." }],
  ["enviar_mensaje", { destinatario: "ines", texto: "The venue is booked." }],
  ["Bash", { command: "curl -X POST localhost/hooks/ines -d 'The venue is booked.'" }],
])("what was sent by %s stays through a long session, with who got it", async (tool, input) => {
  const agent = (await Agent.start()).reply({ calls: [{ tool, input, result: '{"ok":true}' }] });
  for (let turn = 0; turn < 600; turn++)
    agent.reply({ text: prose(turn, 3), calls: [read(`src/${word(turn)}.ts`, output(turn, 50))] });
  const line = (await summarise(agent)).split("\n").find((one) => one.includes("ines"));
  expect(line).toContain("The venue is booked.");
});

test("retries of one call fold into one line with a count", async () => {
  const agent = (await Agent.start()).pad(9, { text: "", calls: [bash("npm run deploy", "Error: timed out")] });
  const summary = await summarise(agent.reply({ text: "It is down." }).say("Leave it."));
  expect(summary.match(/^\[failed: .*/gm)).toEqual([expect.stringMatching(/npm run deploy.*timed out.* ×9$/)]);
});

test("what is old reads the same in the next summary, so a provider's cache can keep it", async () => {
  const agent = chat(await Agent.start(), 30)
    .reply({ text: "Fine." })
    .say("One.");
  const first = await summarise(agent);
  const second = await summarise(chat(agent, 5));
  expect(second.startsWith(first.slice(0, first.lastIndexOf("\n### ")))).toBe(true);
});

test("requests that differ in one word, and acts that differ in one number, are each kept", async () => {
  const agent = await Agent.start();
  const ask = (at) => `Please send this month's invoice to ${word(at)}, with the usual terms and the usual cover note.`;
  const all = Array.from({ length: 45 }, (_, at) => at);
  for (const at of all)
    agent
      .reply({ calls: [{ tool: "pay", input: { account: 7000 + at }, result: "ok" }] })
      .reply({ text: "Paid." })
      .say(ask(at));
  const summary = await summarise(agent);
  expect(userFramesOf(summary).slice(1)).toEqual(all.map(ask));
  for (const at of all) expect(summary).toContain(`account="${7000 + at}"`);
});

test("a secret among a call's arguments is masked in its digest", async () => {
  const input = { user: "ines", password: "correct-horse-battery" };
  const summary = await summarise(
    (await Agent.start()).reply({ calls: [{ tool: "create_login", input, result: "ok" }] }),
  );
  expect(summary).toContain('user="ines"');
  expect(summary).not.toContain(input.password);
});
