import { join } from "node:path";
import { test } from "vitest";
import { createLeantail } from "../../src/index.ts";
import { chatOf, send } from "../support/chats.ts";
import { commandLine } from "../support/cli.ts";
import { beginWithHandover } from "../support/handover.ts";
import { listening } from "../support/proxy.ts";
import { visit } from "./browser.ts";

test("a session leads to the one that it came from", async () => {
  const cli = commandLine();
  const options = { store: join(cli.home, "leantail.db") };
  const lean = await createLeantail(options);
  await send(lean, ["Port the parser.", "Half is done.", "Thanks."], { sessionId: "old" });
  await lean.close();
  await beginWithHandover(options, { from: "old", label: "new", request: chatOf(["Finish it."]) });

  const page = await visit((await listening(cli, "dashboard", "--no-open").ready).url);
  await page.getByRole("link", { name: "Finish it." }).click();
  await page.locator("p", { hasText: "Handed over from" }).getByRole("link").click();
  await page.getByRole("heading", { name: "Port the parser." }).waitFor();
});
