import { expect, test } from "vitest";
import { commandLine } from "../support/cli.ts";
import { summaryOf } from "../support/payloads.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { history, post, serve } from "../support/proxy.ts";
import { search, visit } from "./browser.ts";

/** A proxy with two tenants, who both call their session "same". */
async function sharedProxy() {
  const [cli, provider] = [commandLine(), await startProvider()];
  const addToken = async (name) => (await cli.run("token", "add", name)).stdout.trim();
  const [ann, bob] = [await addToken("ann"), await addToken("bob")];
  const { url } = await serve(cli, "--require-token", "--upstream", provider.url);
  async function send(token, opening, turns) {
    const request = JSON.stringify(history("anthropic", turns)).replace("Fix the build.", opening);
    const headers = { "x-leantail-token": token, "x-leantail-session": "same" };
    await (await post(url + PATHS.anthropic, request, { headers })).text();
    return provider.received.at(-1);
  }
  return { ann, bob, send, page: await visit(`${url}/dashboard/#token=${ann}`) };
}

test("a second tenant's token shows none of the first one's pages, and Compress reaches only its own session", async () => {
  const { ann, bob, send, page } = await sharedProxy();
  await send(ann, "Feed the walrus.", 20);
  await send(bob, "Groom the yak.", 20);
  await page.getByRole("link", { name: "Feed the walrus." }).click();
  await page.getByLabel("Focus of the summary").fill("the tusks");
  await page.getByRole("button", { name: "Compress" }).click();
  const pending = page.getByText("Its next request will compact it.");
  await pending.waitFor();
  expect(JSON.stringify(await send(bob, "Groom the yak.", 21))).not.toContain("<history_summary>");
  expect(summaryOf(await send(ann, "Feed the walrus.", 21))).toContain("Its focus: the tusks");
  await pending.waitFor({ state: "detached" });

  await search(page, "walrus");
  await page.locator("article").first().getByRole("button", { name: "Open" }).click();
  await page.getByRole("dialog").getByText("Feed the").waitFor();
  const annsPlace = page.url();
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Lock" }).click();
  await page.getByLabel("Token").fill(bob);
  await page.keyboard.press("Enter");
  await page.getByText("Nothing matches.").waitFor();
  await page.getByRole("link", { name: "Groom the yak." }).waitFor();
  await page.goto(annsPlace);
  await page.getByRole("dialog").getByText("nothing is stored under the handle").waitFor();
  expect(await page.content()).not.toContain("Feed the");
});

test("calls that arrive while a page is open are shown, and disturb nothing that the user has chosen or typed", async () => {
  const { ann, send, page } = await sharedProxy();
  const call = (turns) => send(ann, "Feed the walrus.", turns);
  await page.getByText("No sessions yet").waitFor();
  for (const turns of [1, 2]) await call(turns);
  await page.getByRole("link", { name: "Feed the walrus." }).click();

  const [slider, focus] = [page.getByRole("slider"), page.getByLabel("Focus of the summary")];
  await call(3);
  await expect.poll(() => slider.inputValue()).toBe("3");
  await slider.press("ArrowLeft");
  await focus.fill("half typ");
  await call(4);
  await expect.poll(() => slider.getAttribute("max")).toBe("4");
  await page.keyboard.type("ed");
  expect([await slider.inputValue(), await focus.inputValue()]).toEqual(["2", "half typed"]);

  await slider.press("Enter");
  await page.getByRole("button", { name: "Open all of it" }).first().click();
  const original = page.locator(".original");
  await original.getByText("needle0z").waitFor();
  await original.evaluate((element) => element.scrollTo(0, 200));
  await call(5);
  await page.getByText("of 5").waitFor();
  expect(await original.evaluate(({ scrollTop }) => scrollTop)).toBe(200);
  expect(await page.locator("h1").textContent()).toBe("What the model saw in turn 2");
});
