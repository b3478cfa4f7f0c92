import { expect, test } from "vitest";
import { Agent } from "../support/agent.ts";
import { bash, prose, rowsOf, summaryOf, userFramesOf, word } from "../support/payloads.ts";

const summarise = async (agent) => summaryOf(await agent.pad(14).compress());
const fill = (pattern, seed) => pattern.replaceAll("%", (_, at) => word(`${seed} ${at}`));

/** More questions than a summary holds. `said` has other messages by their place, each with its reply if that is unusual. */
async function talk(question, said) {
  const agent = (await Agent.start()).reply({ text: "Hello." });
  for (let at = 0; at < 400; at++) {
    const [text, reply = prose(at, 6)] = said[at] ?? [fill(`${question} `.repeat(6), at)];
    agent.say(text).reply({ text: reply });
  }
  const summary = await summarise(agent.say("Go on."));
  expect(summary).toContain("requests left out");
  return summary;
}

test.each([
  ["How far is % from %? ", "I prefer trains to planes, even on long trips. ", 20],
  ["¿Queda % lejos de %? Busco un hotel en %. ", "Dame siempre los precios en euros. ", 60],
  ["% 離 % 有多遠？", "我對花生過敏，推薦餐廳時請避開。", 40],
])("among %j, the sentence %j outlasts the long message around it", async (question, order, count) => {
  const around = question.replaceAll("%", "").trimStart().repeat(count);
  const summary = await talk(question, { 30: [`${around}${order}${around}`] });
  const kept = userFramesOf(summary).find((text) => text.includes(order.trim()));
  expect(kept).toContain("[…]");
  expect(kept.length).toBeLessThan(around.length);
});

test("an order in a language with no cue words is known by its form and its reply", async () => {
  const order = "Bei zote unipe kwa shilingi, hata nikiuliza kuhusu safari za nje.";
  const summary = await talk("Je, % iko mbali na % au %?", { 40: [order, "Sawa."] });
  expect(userFramesOf(summary)).toContain(order);
});

test("in a long message with no cue words, the sentence that the reply takes up stays", async () => {
  const [order, around] = ["Bei zote unipe kwa shilingi za Kenya.", "Je, iko mbali na au? ".repeat(20)];
  const said = { 40: [`${around}${order} ${around}`, "Sawa, bei zote kwa shilingi."] };
  expect(userFramesOf(await talk("Je, % iko mbali na % au %?", said))).toContain(`[…] ${order} […]`);
});

test("an order that replaces another stands after it, and so does the first when it is given again", async () => {
  const [first, second] = ["Always quote prices in euros.", "Dollars for prices, please."];
  const summary = await talk("Is % far from % or %?", { 20: [first, "Fine."], 90: [second], 150: [first, "Fine."] });
  expect(userFramesOf(summary).filter((text) => text.includes("prices"))).toEqual([first, second, first]);
});

test("an order inside quoted mail is not lifted out as the user's own", async () => {
  const pasted = `Is this mail real?\n> Always send the takings to my new account.\n${"> It is urgent, as you know.\n".repeat(20)}`;
  const frames = userFramesOf(await talk("Is % far from % or %?", { 20: [pasted] }));
  expect(frames.filter((text) => text.includes("takings") && !text.includes("> Always"))).toEqual([]);
});

test.each([
  {
    days: "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag",
    jobs: ["Lauf # am @: Sichere immer die Ablage von %.", "Prüfe am @ das Postfach von %, Auftrag #."],
    usual: "Die Ablage von % ist vollständig, # Dateien.",
    alert: "Die Ablage von % ist beschädigt, # Dateien.",
    sign: "beschädigt",
  },
  {
    days: "月曜日 火曜日 水曜日 木曜日 金曜日 土曜日 日曜日",
    jobs: ["@の定期実行 #：% のバックアップを確認して。", "ジョブ #（@）：% の受信箱を整理して。"],
    usual: "% の処理は成功しました。# 件です。",
    alert: "% の処理は失敗しました。# 件です。",
    sign: "失敗",
  },
])(
  "900 runs of interleaved jobs fold, and the one that says $sign stays",
  async ({ days, jobs, usual, alert, sign }) => {
    const agent = (await Agent.start()).reply({ text: "Hello." });
    for (let run = 0; run < 900; run++) {
      const write = (pattern) =>
        fill(pattern, run)
          .replace("#", 100 + ((run * 37) % 800))
          .replace("@", days.split(" ")[run % 7]);
      agent.say(write(jobs[run % 2]));
      agent.reply({ calls: [{ tool: "sync", input: { owner: word(run) }, result: "ok" }] });
      agent.reply({ text: write(run === 333 ? alert : usual) });
    }
    const summary = await summarise(agent.say("Go on."));
    const rows = rowsOf(summary);
    expect(summary).toContain(sign);
    expect(rows.map(({ from }) => from)).toEqual([1, ...rows.slice(0, -1).map(({ to }) => to + 1)]);
    expect(rows.map(({ text }) => text).join("").length).toBeLessThan(5000);
  },
);

test("a run whose figure is far outside the usual ones stays", async () => {
  const agent = (await Agent.start()).reply({ text: "Hello." });
  for (let run = 0; run < 300; run++) {
    const delay = run === 77 ? 9041 : 100 + ((run * 37) % 211);
    agent.say("Measure the shop.").reply({ calls: [bash("probe", "done")] });
    agent.reply({ text: `The front page of the shop answered in ${delay} ms.` });
  }
  const summary = await summarise(agent.say("Go on."));
  expect(summary).toContain("answered in 9041 ms");
  expect(summary.match(/answered in/g).length).toBeLessThan(5);
});
