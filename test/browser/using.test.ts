import { expect, test } from "vitest";
import { Agent, EAGER } from "../support/agent.ts";
import { longSession } from "../support/long-session.ts";
import { bash, output } from "../support/payloads.ts";
import { listOverflows, search, visit } from "./browser.ts";
import { shareDashboard } from "./shared-dashboard.ts";

const COLOURED = "\x1b[1;31merror\x1b[0m: \x1b[1mTS\x1b[0m2304 cannot find the walrus";

const dashboard = shareDashboard(async (store) => {
  await longSession(store);
  const busy = await Agent.start({
    store,
    sessionId: "busy",
    opening: "Don’t touch the ledger.",
    config: { eviction: EAGER },
  });
  const log = [output("one", 900, "walrus"), COLOURED, output("two", 900)].join("\n");
  await busy.turn({ calls: [bash("make check", log)] });
  await busy.work(30, { tokens: 500 });
  const config = { mode: "watch", eviction: EAGER };
  await (await Agent.start({ store, sessionId: "watched", opening: "Only look.", config })).work(6);
});

async function visitPlace(place, options) {
  const page = await visit((await dashboard()).url, options);
  await page.getByRole("heading", { name: "3 sessions" }).waitFor();
  await goTo(page, place);
  return page;
}
const goTo = (page, place) => page.evaluate((hash) => (location.hash = hash), `#/${place}`);
const heading = (page, name) => page.getByRole("heading", { name }).waitFor();

test("the cut that the keys or the mouse point at is the one that is chosen and opened", async () => {
  const page = await visitPlace("session=busy", { viewport: { width: 360, height: 800 } });
  const marker = (turn) => page.getByRole("button", { name: `Eviction in turn ${turn},` });
  const chosen = () => page.getByRole("slider").inputValue();
  await marker(10).scrollIntoViewIfNeeded();
  const boxes = await Promise.all([10, 11, 12].map((turn) => marker(turn).boundingBox()));
  expect(boxes[1].x - boxes[0].x, "the markers overlap").toBeLessThan(boxes[0].width / 2);
  for (const [index, { x, y, width, height }] of boxes.entries()) {
    await page.mouse.click(x + width / 2 + 2, y + height / 2);
    await expect.poll(chosen).toBe(String(10 + index));
  }

  for (const [start, key, turn] of [
    [marker(20), "]", 21],
    [page.getByRole("button", { name: "Previous cut" }), "[", 19],
    [page.getByRole("heading", { level: 1 }), "]", 20],
  ]) {
    await start.dispatchEvent("click");
    await start.evaluate((element) => element.closest("button, main").focus());
    await page.keyboard.press(key);
    await page.keyboard.press("Enter");
    await heading(page, `saw in turn ${turn}`);
    await page.goBack();
    await expect.poll(chosen).toBe(String(turn));
  }
});

test("what was unfolded or folded stays so through Back and a reload", async () => {
  const page = await visitPlace("session=busy");
  for (const [place, control, result] of [
    ["session=busy", page.getByRole("button", { name: /^Show all/ }), page.getByRole("link", { name: "Turn 30" })],
    ["session=long&turn=12", page.getByText("Read the summary"), page.locator(".summary pre")],
    ["session=long&follow=message&message=1", page.getByText("Turn by turn"), page.locator("details:not([open])")],
  ]) {
    await goTo(page, place);
    await control.waitFor();
    expect(await result.isVisible()).toBe(false);
    await control.click();
    await result.waitFor();
    await page.getByRole("link", { name: "Sessions" }).click();
    await heading(page, "3 sessions");
    await page.goBack();
    await result.waitFor();
  }
  await page.reload();
  await page.locator("details:not([open])").waitFor();
});

test("a dialog scrolls by the keys, opens its handles, and leaves nothing in the history once it is closed", async () => {
  const page = await visitPlace("session=long&turn=12&folds=summary");
  const dialog = page.getByRole("dialog");
  const span = page
    .locator(".summary")
    .getByRole("button", { name: /^r_\w{13,}$/ })
    .first();
  await span.click();
  await heading(dialog, "The conversation from message 1");
  const [log] = /r_\w{12}/.exec((await dialog.locator("pre").textContent()).split("[result ·")[1]);
  await dialog.getByRole("button", { name: log }).first().click();
  await dialog.getByText("build line 0 ").waitFor();
  await page.keyboard.press("ArrowDown");
  await expect.poll(() => page.locator(".original").evaluate(({ scrollTop }) => scrollTop)).toBeGreaterThan(0);

  await page.keyboard.press("Escape");
  await heading(dialog, "The conversation from message 1");
  await dialog.getByRole("button", { name: "Close" }).evaluate((button) => [button.click(), button.click()]);
  await dialog.waitFor({ state: "detached" });
  await heading(page, "saw in turn 12");
  await page.goBack();
  await heading(page, "3 sessions");

  // A dialog that a link has opened has no page under it in the history.
  await goTo(page, `session=long&open=${log}`);
  await dialog.getByRole("button", { name: "Close" }).click();
  await dialog.waitFor({ state: "detached" });
  await heading(page, "Never push");
  await page.goBack();
  await heading(page, "3 sessions");
});

test("a watched session says what would have happened, and offers no Compress", async () => {
  const page = await visitPlace("session=watched");
  await heading(page, "Cuts that would have been made");
  const claims = /Eviction in|Compress|the model saw|Tokens taken out/;
  expect(await page.locator("main").textContent()).not.toMatch(claims);
  await page.getByRole("row", { name: "Would have evicted" }).first().getByRole("link").click();
  await page.getByText("Would have evicted in this turn").waitFor();
  expect(await page.locator("main").textContent()).not.toMatch(claims);
  await page.getByRole("link", { name: "Follow" }).first().click();
  await page.getByText("had it not been only watched: a placeholder").waitFor();
});

test("a search finds text as it reads, and a hit leads to the place of its match", async () => {
  const page = await visitPlace("session=busy");
  const hit = page.locator("article").first();
  for (const query of ["don't touch", '"touch the ledger"', "error: TS2304 cannot find the walrus"]) {
    await search(page, query);
    await hit.locator("mark").first().waitFor();
    expect(await hit.textContent(), query).not.toContain("near hit");
  }
  const isInSight = (element) =>
    element.getBoundingClientRect().top > 0 && element.getBoundingClientRect().bottom < innerHeight;
  const expectMatchIn = (part) =>
    expect.poll(() => part.locator("mark", { hasText: "TS2304" }).first().evaluate(isInSight)).toBe(true);
  const dialog = page.getByRole("dialog");
  await hit.getByRole("button", { name: "Open" }).click();
  await expectMatchIn(dialog);
  await dialog.getByRole("link", { name: "Show in the conversation" }).click();
  await expectMatchIn(page.locator(".asked > :first-child"));
  await page.locator(".asked").getByRole("button", { name: "Open all of it" }).click();
  await expectMatchIn(dialog);
});

test("every page fits every width of window", async () => {
  const page = await visitPlace("");
  for (const [place, ready] of [
    ["", ".sessions"],
    ["session=busy", "#cut-20"],
    ["session=watched", "[aria-label^=Would]"],
    ["session=long&turn=8", "article"],
    ["query=walrus", "article .button"],
  ]) {
    await goTo(page, place);
    await page.locator(ready).first().waitFor();
    expect(await listOverflows(page), place).toEqual([]);
  }
});
