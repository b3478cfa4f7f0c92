import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { money } from "../../src/base/figures.ts";
import { sum } from "../../src/base/lists.ts";
import { visit } from "../browser/browser.ts";
import { CLI } from "../support/cli.ts";
import { listening } from "../support/proxy.ts";
import { CASES } from "./cases.ts";
import { setUp } from "./set-up.ts";

test("a real Claude Code session is found in the browser, with its bill and the picture that it read", async () => {
  const agent = CASES["Claude Code"];
  const { provider, cli, cwd, start } = await setUp(agent);
  const picture = join(cwd, "picture.png");
  const canvas = await visit("about:blank");
  await canvas.setContent('<body style="background: teal">');
  await canvas.screenshot({ path: picture, clip: { x: 0, y: 0, width: 320, height: 200 } });
  const replies = [{ calls: [{ tool: "Read", input: { file_path: picture } }] }];
  provider.script = () => replies.shift() ?? { text: "It is teal." };
  await start(process.execPath, [
    CLI,
    "run",
    "--upstream",
    provider.url,
    "claude",
    ...agent.start,
    "What colour is it?",
  ]);
  expect(provider.refusals).toEqual([]);

  const { billed } = await cli.json("stats");
  expect(billed.promptTokens).toBe(sum(provider.billed, ({ tokens }) => tokens));
  expect(billed.dollars).toBeGreaterThan(0.01);
  const page = await visit((await listening(cli, "dashboard", "--no-open").ready).url);
  await page.getByLabel("Agent").selectOption("claude");
  await page.getByRole("link", { name: "What colour is it?" }).click();
  await page.getByRole("button", { name: "Compress" }).waitFor();
  expect(await page.locator(".tile", { hasText: "Bill" }).locator(".figure").textContent()).toBe(money(billed.dollars));
  await page.getByRole("link", { name: "See what the model saw" }).click();
  await page.getByRole("button", { name: "Open the attachment" }).click();
  const image = page.getByRole("dialog").getByRole("img");
  await expect
    .poll(() => image.evaluate(({ naturalWidth, naturalHeight }) => [naturalWidth, naturalHeight]))
    .toEqual([320, 200]);
  expect(await image.getAttribute("src")).toBe(`data:image/png;base64,${readFileSync(picture, "base64")}`);
});
