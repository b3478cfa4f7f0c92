import { expect, test } from "vitest";
import { commandLine } from "../support/cli.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { history, post, serve } from "../support/proxy.ts";
import { listOverflows, visit } from "./browser.ts";

test("the list sets the two groups side by side, with the figures of stats --compare", async () => {
  const [cli, provider] = [commandLine(), await startProvider()];
  const token = (await cli.run("token", "add", "ann")).stdout.trim();
  await cli.run("config", "set", "compare", "0.5");
  const { url } = await serve(cli, "--require-token", "--upstream", provider.url);
  for (let index = 0; index < 30; index++) {
    const headers = { "x-leantail-token": token, "x-leantail-session": `chat-${index}` };
    await (await post(url + PATHS.anthropic, history("anthropic", 0), { headers })).text();
  }
  await expect.poll(async () => (await cli.json("stats", "--tenant", "ann")).billed.replies).toBe(30);
  const page = await visit(`${url}/dashboard/#token=${token}`);
  const panel = page.getByRole("region", { name: "Watched beside cut" });
  await panel.getByRole("row", { name: /interruptions.*too few sessions to tell/ }).waitFor();
  const cost = await panel.getByRole("row", { name: /^cost/ }).getByRole("cell").allTextContents();
  const { stdout } = await cli.run("stats", "--compare", "--tenant", "ann");
  expect(cost).toEqual(/^cost .*/m.exec(stdout)[0].split(/ {2,}/));
  expect(cost.at(-1)).toMatch(/\$.* to .*\$/);
  expect(await listOverflows(page)).toEqual([]);
});
