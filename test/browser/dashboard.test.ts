import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { dumpOfRequest } from "../../src/engine/archive/dump-of-request.ts";
import { openStore } from "../../src/store/open-store.ts";
import { commandLine } from "../support/cli.ts";
import { bash, output, png, summaryOf } from "../support/payloads.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { history, listening, post, serve } from "../support/proxy.ts";
import { WIRES } from "../support/wires.ts";
import { HOSTILE, pixelsOf, tabTo, visit } from "./browser.ts";

const { anthropic: wire } = WIRES;
const PAYLOAD = `${HOSTILE}\n${output("page", 9000, "zanzibar")}\nthe very end`;
const TITLE = HOSTILE.slice(0, 60);

/** A history whose title, tool's name, command and result are all markup. */
function hostileRequest(turns) {
  const calls = [
    { id: "a", ...bash(HOSTILE, PAYLOAD), tool: HOSTILE },
    { id: "b", ...bash("shot", "ok", { image: png(900, 900) }) },
  ];
  const { messages, ...request } = history("anthropic", turns);
  return {
    ...request,
    messages: [...wire.user(HOSTILE), ...wire.reply({ calls }), ...wire.results(calls), ...messages.slice(1)],
  };
}

async function liveSession() {
  const [cli, provider] = [commandLine(), await startProvider()];
  const { url } = await serve(cli, "--upstream", provider.url);
  const send = (turns) =>
    post(url + PATHS.anthropic, hostileRequest(turns), { headers: { "x-leantail-session": "<b>s</b>&#/?" } }).then(
      (reply) => reply.text(),
    );
  await send(20);
  const link = /http\S+/.exec((await cli.run("dashboard", "--no-open")).stdout)[0];
  return { cli, provider, url, link, send };
}

test("by keyboard alone: from the sessions to a turn, a placeholder's payload, and a search", async () => {
  const { link } = await liveSession();
  const page = await visit(link);
  const press = async (target) => {
    await tabTo(page, target);
    await page.keyboard.press("Enter");
  };
  await press(page.getByRole("link", { name: TITLE }));
  expect(page.url()).not.toContain("lt_");
  await page.getByRole("cell", { name: HOSTILE }).waitFor();
  await press(page.getByRole("slider", { name: "Turn" }));

  const placeholder = page.locator(".placeholder", { hasText: "onerror" });
  await press(placeholder);
  const dialog = page.getByRole("dialog");
  await press(dialog.getByRole("button", { name: "Show all" }));
  await expect.poll(() => dialog.locator("pre").textContent()).toBe(PAYLOAD);
  await page.keyboard.press("Escape");
  await expect.poll(() => placeholder.evaluate((element) => element === document.activeElement)).toBe(true);
  await press(page.locator(".placeholder", { hasText: "image/png" }));
  await dialog.getByRole("img", { name: "900×900" }).waitFor();
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });

  await tabTo(page, page.getByRole("searchbox"), "Shift+Tab");
  await page.keyboard.type(`zanzibar ${HOSTILE}`);
  await page.keyboard.press("Enter");
  await page.locator("mark", { hasText: "onerror" }).first().waitFor();
});

test("it updates live, and its button compresses the session, whose summary can then be read", async () => {
  const { link, send, provider } = await liveSession();
  const page = await visit(link);
  await page.getByRole("link", { name: TITLE }).click();
  await page.getByRole("button", { name: "Compress" }).click();
  await page.getByText("Its next request will compact it.").waitFor();
  await send(21);
  await page.getByRole("row", { name: "someone asked to compress" }).getByRole("link").click();

  await page.getByText("Read the summary").click();
  expect(await page.locator(".summary pre").textContent()).toBe(summaryOf(provider.received.at(-1)));
  await page.getByRole("button", { name: /^Summarised/ }).click();
  await page
    .locator("article", { hasText: /Left out|Quoted in the summary/ })
    .filter({ hasText: "page line 1 " })
    .waitFor();
  await page.getByRole("button", { name: "Previous turn" }).click();
  await page.getByText("No message of this turn is summarised.").waitFor();
});

test("without a token it shows no stored text, and the browser that the command opens gets a ticket that works once", async () => {
  const { url, link, cli } = await liveSession();
  const page = await visit(url);
  await page.getByLabel("Token").fill("lt_wrong");
  await page.keyboard.press("Enter");
  await page.getByText("That token is not known.").waitFor();
  expect(await page.content()).not.toContain("onerror");
  await page.getByLabel("Token").fill(link.split("=")[1]);
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: TITLE }).waitFor();
  await page.getByRole("button", { name: "Lock" }).click();
  await page.getByLabel("Token").fill(link.split("=")[1]);
  let hold;
  const checking = new Promise((resolve) => (hold = resolve));
  await page.route(/api\/access/, hold, { times: 1 });
  await page.keyboard.press("Enter");
  const route = await checking;
  expect(await page.getByRole("alert").count(), "a right token is never called wrong").toBe(0);
  await route.continue();
  await page.getByRole("link", { name: TITLE }).waitFor();
  await (await visit(`${link}0`)).getByText("from before leantail last started").waitFor();

  const [browser, opened] = [join(cli.home, "browser"), join(cli.home, "opened")];
  writeFileSync(browser, `#!/bin/sh\nprintf %s "$1" > "${opened}.part" && mv "${opened}.part" "${opened}"\n`, {
    mode: 0o755,
  });
  cli.env.BROWSER = browser;
  await cli.run("dashboard");
  await expect.poll(() => existsSync(opened), { timeout: 30_000 }).toBe(true);
  const ticket = readFileSync(opened, "utf8");
  expect(ticket).not.toContain("lt_");
  await (await visit(ticket)).getByRole("link", { name: TITLE }).waitFor();
  await (await visit(ticket)).getByText("That link has been used already").waitFor();
});

test("a session of 5,000 turns has its chart, in light and in dark, and pages through its messages", async () => {
  const cli = commandLine();
  const messages = Array.from({ length: 5000 }, (_, turn) => [
    ...wire.user(`Ask ${turn + 1}.`),
    { role: "assistant", content: `Answer ${turn + 1}.` },
  ]).flat();
  const dump = dumpOfRequest({ format: "anthropic", request: { model: "m", messages }, sessionId: "long" });
  // Its figures are made up, since it would take minutes to play.
  const views = Array.from({ length: 5000 }, (_, turn) => {
    const entry = {
      model: "m",
      whole: { terminal: 100 * turn },
      sent: { terminal: 100 * (turn % 200) },
      threshold: 400_000,
      added: 100,
    };
    const cut = turn % 200 ? undefined : { kind: "compact", reason: "price", tokensUncut: 20_000, removed: [] };
    const { format, frame } = dump.session;
    return {
      id: String(turn),
      at: turn,
      format,
      frame,
      lastNode: dump.nodes[2 * turn + 1].hash,
      removedThinking: [],
      entry: { ...entry, cut },
    };
  });
  const store = await openStore(join(cli.home, "leantail.db"));
  await store.restore({ ...dump, views }).finally(store.close);

  const page = await visit((await listening(cli, "dashboard", "--no-open").ready).url);
  await page.getByRole("link", { name: "Ask 1." }).click();
  const backgrounds = new Set();
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    for (const [chart, mark] of [
      [0, "terminal"],
      [0, "loss"],
      [1, "terminal"],
    ])
      await expect
        .poll(() => pixelsOf(page.locator("canvas").nth(chart), mark).catch(() => 0), { timeout: 10_000 })
        .toBeGreaterThan(50);
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  expect(backgrounds.size).toBe(2);
  expect(await page.getByRole("button", { name: "Compaction in turn" }).count()).toBe(25);

  await page.getByRole("slider").press("ArrowLeft");
  await page.getByRole("slider").press("Enter");
  await page.getByRole("heading", { name: "turn 4,999" }).waitFor();
  await page.getByRole("spinbutton", { name: "Page" }).fill("250");
  await page.keyboard.press("Enter");
  await page.getByText("Ask 4999.").first().waitFor();
  expect(await page.locator("article").count()).toBeLessThanOrEqual(40);
});

test("the report stands alone, with the same chart, and shows markup as text", async () => {
  const { run, home } = commandLine();
  writeFileSync(join(home, "log.json"), JSON.stringify(hostileRequest(80)));
  const [{ leantail }] = JSON.parse(
    (await run("replay", "log.json", "--html", "report.html", "--json")).stdout,
  ).sessions;
  const page = await visit(pathToFileURL(join(home, "report.html")).href, { offline: true });
  await page.getByText(`$${leantail.dollars.toFixed(2)}`, { exact: true }).waitFor();
  await page.getByRole("link", { name: TITLE }).click();
  await page.getByRole("cell", { name: HOSTILE }).waitFor();
  await expect.poll(() => pixelsOf(page.locator("canvas").last(), "terminal")).toBeGreaterThan(1000);
  expect(await page.content()).not.toContain("zanzibar");
});
