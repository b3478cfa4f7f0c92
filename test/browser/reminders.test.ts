import { join } from "node:path";
import { expect, test } from "vitest";
import { Agent } from "../support/agent.ts";
import { commandLine } from "../support/cli.ts";
import { listening } from "../support/proxy.ts";
import { buryFacts, FACTS } from "../support/reminders.ts";
import { visit } from "./browser.ts";

test("a turn shows its reminder beside the user's words, and leads to its source", async () => {
  const [cli, [{ fact, question }]] = [commandLine(), FACTS];
  const agent = await buryFacts(await Agent.start({ sessionId: "s", store: join(cli.home, "leantail.db") }));
  await agent.say(question).send();
  const page = await visit((await listening(cli, "dashboard", "--no-open").ready).url);
  await page.getByRole("link", { name: "Fix the build." }).waitFor();
  await page.evaluate((hash) => (location.hash = hash), `#/session=s&turn=${agent.views.length}`);

  const reminder = page.locator("article", { hasText: question }).getByRole("region", { name: "Reminder" });
  expect(await reminder.textContent()).toContain(fact);
  await reminder.getByRole("button", { name: "Message 3," }).click();
  await page.getByRole("dialog").getByText("notes 0 line 0 of").waitFor();
});
