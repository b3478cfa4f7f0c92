import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Agent } from "../support/agent.ts";
import { commandLine } from "../support/cli.ts";
import { LOG, longSession, REPEATED } from "../support/long-session.ts";
import { bash, png } from "../support/payloads.ts";
import { listening } from "../support/proxy.ts";
import { HOSTILE, search, visit } from "./browser.ts";
import { shareDashboard } from "./shared-dashboard.ts";

const shared = shareDashboard(longSession);

async function visitSession({ url, ...rest }, place = "", options = {}) {
  const page = await visit(url, options);
  await page.getByRole("link", { name: "Never push" }).waitFor();
  await page.evaluate((hash) => (location.hash = hash), `#/session=long${place}`);
  return { ...rest, page };
}

const visitLongSession = async (place) => visitSession(await shared(), place);

/** For a test that adds to the store. */
async function visitOwnSession(place, options) {
  const cli = commandLine();
  const session = await longSession(join(cli.home, "leantail.db"));
  const { url } = await listening(cli, "dashboard", "--no-open").ready;
  return visitSession({ ...session, cli, url }, place, options);
}

test("a hit says what the model now sees of it, as the command does, and leads to its cuts and its place", async () => {
  const { page, cli } = await visitLongSession();
  await search(page, "release branch");
  const [{ inLatestView }] = await cli.json("search", "release", "branch");
  expect(inLatestView).toContain("quoted whole in the summary, since turn 8");
  await page.getByText(inLatestView).waitFor();

  await search(page, "zanzibar");
  await page.locator("article", { hasText: "make build" }).first().getByRole("link", { name: "Follow" }).click();
  await page.getByText("came in at turn 2").waitFor();
  const eviction = page.getByRole("listitem").filter({ hasText: "Turns 3–7" });
  expect(await eviction.textContent()).toMatch(
    /A placeholder, after an eviction: .*always.*does not show “zanzibar”.*\[evicted: Bash/,
  );
  await page.getByRole("spinbutton", { name: "Turn" }).fill("2");
  await page.keyboard.press("Enter");
  await page.getByText("In turn 2: whole.").waitFor();

  await eviction.getByRole("link").click();
  const row = page.locator("[aria-current=location]");
  expect(await row.textContent()).toMatch(
    /^3\. user changed by this cut.*Evicted, to a placeholder.*before this cut: whole/s,
  );
  // The cuts load apart from the rows, and the key needs them.
  await page.getByRole("button", { name: "Next cut" }).waitFor();
  await page.keyboard.press("]");
  await page.getByRole("heading", { name: "turn 4" }).waitFor();
  await row.waitFor();
  expect(await row.textContent()).not.toContain("changed by this cut");
});

test("the session lists its files, and what the model looked for", async () => {
  const { page } = await visitLongSession("&tab=lookups");
  await page.getByText("It looked 5 times, and got nothing 2 times.").waitFor();
  await page.getByRole("row", { name: "unobtainium" }).getByRole("button", { name: "Found nothing" }).click();
  await page.getByRole("dialog").getByText("Nothing in this session matches").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Files" }).click();
  await page.getByRole("link", { name: "/app/src/auth.ts" }).click();
  await expect
    .poll(() => page.locator("article h2").allTextContents())
    .toEqual(["Bash result, message 7", "Read result, message 5"]);
});

test("a search tells near hits from full ones, marks stems and Chinese, and shows what has come in since", async () => {
  const { page, agent, cli } = await visitOwnSession();
  await search(page, "src/gone.ts");
  await page.getByText("No passage holds all of that.").waitFor();
  expect(await page.getByText("near hit: lacks src/gone.ts").count()).toBe(await page.locator("article").count());
  expect((await cli.run("search", "src/gone.ts")).stdout).toMatch(/^No passage holds all of that/);

  await search(page, "rotating 连接超时");
  await expect
    .poll(() => page.locator("article").first().locator("mark").allTextContents())
    .toEqual(["rotated", "连接超时"]);

  await search(page, "narwhal");
  await page.getByText("Nothing matches.").waitFor();
  await agent.say("Mind the narwhal.").send();
  await page.getByText("1 hit, the best first").waitFor();
  for (let batch = 0; batch < 110; batch++)
    agent.reply({ text: "Yes." }).say(`The narwhal ${"abcdefghijk"[batch % 11]}x${"klmnopqrst"[batch % 10]}.`);
  await agent.send();
  await page.getByText("The best 100 hits. There are more").waitFor();
});

test("an original opens at its match, as the place that was asked for has it, and can be copied and saved whole", async () => {
  const { page, store } = await visitOwnSession("&query=zanzibar", {
    permissions: ["clipboard-read", "clipboard-write"],
  });
  await page.locator("article", { hasText: "make build" }).first().getByRole("button", { name: "Open" }).click();
  const dialog = page.getByRole("dialog");
  const [mark, frame] = [await dialog.locator("mark").boundingBox(), await dialog.boundingBox()];
  expect(mark.y > frame.y && mark.y < frame.y + frame.height).toBe(true);
  expect(await dialog.locator("pre").textContent()).not.toContain("build line 0 ");
  await dialog.getByRole("button", { name: "Copy" }).click();
  await dialog.getByRole("button", { name: "Copied" }).waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(LOG);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    dialog.getByRole("button", { name: "Download" }).click(),
  ]);
  expect(readFileSync(await download.path(), "utf8")).toBe(LOG);
  await dialog.getByRole("button", { name: "Show all" }).first().click();
  await expect.poll(() => dialog.locator("pre").textContent()).toBe(LOG);

  const other = await Agent.start({ store, sessionId: "other", opening: "Another job." });
  await (await other.turn({ calls: [bash("hg status", REPEATED)] })).send();
  for (const [place, source] of [
    ["long&turn=12", "git status --short"],
    ["other&turn=2", "hg status"],
  ]) {
    await page.evaluate((hash) => (location.hash = hash), `#/session=${place}`);
    await page.locator(".pair", { hasText: "status line 0 " }).last().getByRole("button", { name: "Open all" }).click();
    await dialog.getByText(`${source} · r_`).waitFor();
  }
});

test("an image opens though it was never evicted, and SVG and HTML stay text, on the page and when saved", async () => {
  const cli = commandLine();
  const agent = await Agent.start({ store: join(cli.home, "leantail.db"), sessionId: "s" });
  const attach = (media_type, data) => ({ type: "image", source: { type: "base64", media_type, data } });
  const markup = `<svg xmlns="http://www.w3.org/2000/svg">${HOSTILE}</svg>`;
  const content = [
    attach("image/png", png(900, 900)),
    attach("image/svg+xml", btoa(markup)),
    attach("text/html", btoa(HOSTILE)),
  ];
  await agent.lean.assemble({
    format: "anthropic",
    sessionId: "s",
    request: { model: "m", messages: [{ role: "user", content }] },
  });
  const page = await visit((await listening(cli, "dashboard", "--no-open").ready).url);
  await page.getByRole("link", { name: "s", exact: true }).click();
  await page.getByRole("link", { name: "See what the model saw" }).click();
  const dialog = page.getByRole("dialog");
  for (const [index, text] of [undefined, markup, HOSTILE].entries()) {
    await page.getByRole("button", { name: "Open the attachment" }).nth(index).click();
    if (text) expect(await dialog.locator("pre").textContent()).toBe(text);
    else await dialog.getByRole("img", { name: "900×900" }).waitFor();
    expect(await dialog.locator("img, svg, iframe, object").count()).toBe(text ? 0 : 1);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      dialog.getByRole("button", { name: "Download" }).click(),
    ]);
    expect(download.suggestedFilename()).toMatch(text ? /\.txt$/ : /\.png$/);
    await page.keyboard.press("Escape");
  }
});

test("a turn's rows add up to its heading, and the old rows go while another turn loads", async () => {
  const { page } = await visitLongSession();
  const answer = page.waitForResponse(/api\/turn/);
  await page.getByRole("link", { name: "See what the model saw" }).click();
  const { tokens, rows } = await (await answer).json();
  const { points } = await page.evaluate(async () => {
    const headers = { "x-leantail-token": localStorage.getItem("leantail-token") };
    return (await fetch("api/session?session=long", { headers })).json();
  });
  const total = (numbers) => numbers.reduce((sum, one) => sum + one);
  expect([
    tokens.summary + total(rows.map(({ tokensSent }) => tokensSent)),
    total(Object.values(points[11].sent)),
  ]).toEqual([tokens.sent, tokens.sent]);

  await page.locator("article").first().waitFor();
  const held = new Promise((resolve) => page.route(/api\/turn/, resolve));
  await page.getByRole("button", { name: "Previous turn" }).click();
  const route = await held;
  await page.getByRole("heading", { name: "turn 11" }).waitFor();
  expect(await page.locator("article").count()).toBe(0);
  await route.continue();
  await page.locator("article").first().waitFor();
});

test("a cut's marker shows its reason, keys go from cut to cut, and hovering chooses nothing", async () => {
  const { page } = await visitLongSession();
  const chosen = () => page.getByRole("slider").inputValue();
  const marker = page.getByRole("button", { name: "Compaction in turn 8" });
  await marker.hover();
  expect(await page.getByRole("tooltip").textContent()).toContain("someone asked to compress");
  await page.locator(".u-over").first().hover();
  await page.getByRole("tooltip", { name: /^Turn \d/ }).waitFor();
  expect(await chosen()).toBe("12");
  await marker.click();
  await expect.poll(chosen).toBe("8");
  await page.keyboard.press("Home");
  await expect.poll(chosen).toBe("3");
  await page.keyboard.press("]");
  await expect.poll(chosen).toBe("4");
});

async function visitWholeConversation() {
  const { page } = await visitLongSession("&turn=12");
  await page.getByRole("button", { name: "Whole conversation" }).click();
  await page.locator("article", { hasText: "make build" }).first().waitFor();
  return page;
}

test("the address holds the place and its scroll, through Back, a reload and a new tab, and never the token", async () => {
  const page = await visitWholeConversation();
  const open = page.locator("article").nth(12).getByRole("button", { name: "Open" }).first();
  await open.scrollIntoViewIfNeeded();
  const scroll = () => page.evaluate(() => Math.round(scrollY));
  const before = await scroll();
  expect(before).toBeGreaterThan(500);
  await page.locator("article").nth(12).getByRole("link", { name: "Follow" }).dispatchEvent("click");
  await page.getByText("Turn by turn").first().waitFor();
  await page.goBack();
  await expect.poll(scroll).toBe(before);

  await open.click();
  const text = await page.getByRole("dialog").locator("pre").textContent();
  await page.reload();
  await expect.poll(scroll).toBe(before);
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  for (const one of [page, tab]) expect(await one.getByRole("dialog").locator("pre").textContent()).toBe(text);
  await tab.locator("[aria-pressed=true]", { hasText: "Whole conversation" }).waitFor();
  expect(page.url()).not.toContain("lt_");
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "detached" });
});

test("Back finds the scroll when a scroll and a change of page fall in the same frame", async () => {
  const page = await visitWholeConversation();
  const follow = page.locator("article").nth(12).getByRole("link", { name: "Follow" });
  await follow.evaluate((link) => {
    scrollTo(0, 900);
    link.click();
  });
  await page.getByText("Turn by turn").first().waitFor();
  // The browser changes the history's entry first, and announces the new address a moment later.
  await page.evaluate(() => addEventListener("popstate", () => dispatchEvent(new Event("scroll"))));
  await page.goBack();
  await expect.poll(() => page.evaluate(() => scrollY)).toBe(900);
});
