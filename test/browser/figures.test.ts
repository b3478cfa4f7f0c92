import { utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { readLogFile } from "../../src/agents/logs/read-log.ts";
import { buildRequest } from "../../src/agents/logs/recording.ts";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { lessOrMore, money, short } from "../../src/base/figures.ts";
import { sum } from "../../src/base/lists.ts";
import { scriptedSession } from "../../src/cli/demo/scripted-session.ts";
import { replay } from "../../src/cli/replay/replay.ts";
import { openStore } from "../../src/store/open-store.ts";
import { commandLine } from "../support/cli.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { history, listening, post, serve } from "../support/proxy.ts";
import { listOverflows, visit } from "./browser.ts";

const { config } = parseConfig({});
const showing = async (cli, ...args) => visit((await listening(cli, "dashboard", "--no-open", ...args).ready).url);
const tile = (page, name) => page.locator(".tile", { hasText: name }).first().locator(".figure").textContent();

async function storeAll(cli, dumps) {
  const store = await openStore(join(cli.home, "leantail.db"));
  for (const dump of dumps) await store.restore(dump);
  await store.close();
}

test("replay, stats, the report and the dashboard give the same totals, with a loss, an unpriced model and a log named twice", async () => {
  const cli = commandLine();
  const logs = { "long.json": [150], "short.json": [9], "unpriced.json": [30, "mine"] };
  for (const [name, [turns, model]] of Object.entries(logs))
    writeFileSync(join(cli.home, name), JSON.stringify(buildRequest(scriptedSession(turns), { model })));
  // These logs have no times in them.
  for (const name of Object.keys(logs)) utimesSync(join(cli.home, name), new Date(2021, 5), new Date(2021, 5));
  const files = [...Object.keys(logs), "./long.json"];
  const { sessions } = await cli.json("replay", ...files, "--html", "report.html");
  expect(sessions).toHaveLength(3);
  const [sent, untouched] = ["leantail", "untouched"].map((side) => sum(sessions, (one) => one[side].dollars));

  const played = Object.keys(logs).map((sessionId) =>
    replay({ recording: readLogFile(join(cli.home, sessionId), () => {})[0], config, sessionId, lengths: [] }),
  );
  await storeAll(
    cli,
    (await Promise.all(played)).map(({ dump }) => dump()),
  );
  const stats = await cli.json("stats");
  expect(stats.billed.dollars).toBeCloseTo(sent, 9);
  expect(stats.untouchedEstimate.dollars).toBeCloseTo(untouched, 9);
  expect(stats.billed.promptTokens).toBe(sum(sessions, ({ leantail }) => leantail.tokensSent));

  const report = visit(pathToFileURL(join(cli.home, "report.html")).href);
  const pages = await Promise.all([report, showing(cli, "--replay", ...files), showing(cli)]);
  const tiles = await pages[0].locator(".tiles").textContent();
  for (const page of pages.slice(0, 2))
    expect(await page.locator("[data-label='Last used']").allTextContents()).toEqual(
      Array(3).fill(expect.stringContaining("2021")),
    );
  for (const page of pages) {
    expect([await tile(page, "Input bill"), await tile(page, "saving")]).toEqual([
      money(sent),
      lessOrMore(1 - sent / untouched),
    ]);
    expect(await page.locator(".tiles").textContent()).toBe(tiles);
    await page.getByText("The dollars and their percentages leave out mine").waitFor();
    await page
      .getByRole("row", { name: /\$.* more/ })
      .getByRole("link")
      .click();
    await page.getByText("Too short to cut: in 9 turns").waitFor();
    expect(await page.getByRole("button", { name: "Compress" }).count()).toBe(0);
  }
});

test("the demo's dashboard has the demo's figures", async () => {
  const cli = commandLine();
  const [{ leantail, baseline }, page] = await Promise.all([cli.json("demo"), showing(cli, "--demo")]);
  expect(await tile(page, "Input bill")).toBe(money(leantail.dollars));
  await page.getByText(`${money(baseline.dollars - leantail.dollars)}, net of the cache`).waitFor();
});

test("the list sorts, filters and pages, the breadcrumb leads back to that, a poll holds one page, and a narrow window keeps the figures", async () => {
  const cli = commandLine();
  const dumps = [];
  for (let index = 0; index < 60; index++) {
    const recording = scriptedSession(index === 7 ? 6 : 2);
    const dump = (await replay({ recording, config, sessionId: `s${index}`, lengths: [] })).dump();
    const about = {
      title: `Job ${index}`,
      agent: index % 2 ? "codex" : "claude",
      folder: `/work/app${index % 3}`,
      updatedAt: index,
    };
    dumps.push({ ...dump, session: { ...dump.session, ...about } });
  }
  await storeAll(cli, dumps);
  const page = await showing(cli);
  const titles = () => page.locator("tbody a").allTextContents();
  await expect.poll(titles).toHaveLength(50);
  expect((await (await page.waitForResponse(/api\/overview/)).json()).sessions).toHaveLength(50);
  await page.getByRole("button", { name: "Next page" }).click();
  await expect.poll(titles).toEqual([9, 8, 7, 6, 5, 4, 3, 2, 1, 0].map((index) => `Job ${index}`));
  await page.getByLabel("Agent").selectOption("codex");
  await page.getByLabel("Project").selectOption("/work/app1");
  await page.getByRole("button", { name: "Turns" }).click();
  await page.reload();
  await page.getByRole("heading", { name: "10 sessions" }).waitFor();
  expect((await titles()).slice(0, 2)).toEqual(["Job 7", "Job 55"]);
  await page.getByRole("link", { name: "Job 7" }).click();
  await page.getByRole("link", { name: "See what the model saw" }).click();
  await page.getByRole("link", { name: "Sessions" }).click();
  await page.getByRole("heading", { name: "10 sessions" }).waitFor();
  expect((await titles())[0]).toBe("Job 7");
  expect(await listOverflows(page)).toEqual([]);

  await page.setViewportSize({ width: 360, height: 800 });
  for (const cell of await page.locator("tbody tr").first().locator("td").all()) {
    const { x, width } = await cell.boundingBox();
    expect(x >= 0 && x + width <= 360).toBe(true);
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("a self-hosted server's tiles give the tokens that it read, and no dollars", async () => {
  const [cli, model] = [commandLine(), "openai/gpt-oss-120b"];
  const provider = await startProvider({ models: [{ id: model, owned_by: "vllm", max_model_len: 32_000 }] });
  const proxy = await serve(cli, "--upstream", provider.url);
  const headers = { "x-leantail-session": "s" };
  for (const turns of [1, 2, 3])
    await (await post(proxy.url + PATHS["openai-chat"], history("openai-chat", turns, { model }), { headers })).text();
  await expect.poll(async () => (await cli.json("stats")).billed.replies).toBe(3);
  const { notRead, promptTokens } = (await cli.json("stats")).selfHosted;
  const page = await showing(cli);
  expect([await tile(page, "Tokens not read"), await tile(page, "Tokens read")]).toEqual([
    short(notRead),
    short(promptTokens - notRead),
  ]);
  expect(await page.locator("main").textContent()).not.toMatch(/\$|no price|saving/);
});
