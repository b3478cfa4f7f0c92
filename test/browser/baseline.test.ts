import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { readLogFile } from "../../src/agents/logs/read-log.ts";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { lessOrMore, money } from "../../src/base/figures.ts";
import { describeRun } from "../../src/cli/describe-run.ts";
import { replay } from "../../src/cli/replay/replay.ts";
import { describeInBrief, describeOutcome } from "../../src/engine/controls/describe-status.ts";
import { readSession } from "../../src/engine/controls/session-status.ts";
import { readStats } from "../../src/engine/stats/read-stats.ts";
import { openStore } from "../../src/store/open-store.ts";
import { billedLog } from "../support/billed-log.ts";
import { commandLine } from "../support/cli.ts";
import { listening } from "../support/proxy.ts";
import { visit } from "./browser.ts";

const { config } = parseConfig({});
const LOGS = { wins: billedLog({ turns: 130 }), loses: billedLog({ turns: 130, compactsAt: 25_000, day: 1 }) };

test("every surface gives the same saving against what the agent paid, for a session that wins and one that loses", async () => {
  const cli = commandLine();
  const store = await openStore(join(cli.home, "leantail.db"));
  const engine = { store, config };
  for (const [sessionId, { text }] of Object.entries(LOGS)) {
    writeFileSync(join(cli.home, sessionId), text);
    const [recording] = readLogFile(join(cli.home, sessionId), () => {});
    await store.restore((await replay({ recording, config, sessionId, lengths: [] })).dump());
  }
  const { sessions, total } = await cli.json("replay", "wins", "loses");
  const replayed = (await cli.run("replay", "wins", "loses", "--html", "report.html")).stdout;
  const pages = [
    await visit(pathToFileURL(join(cli.home, "report.html")).href),
    await visit((await listening(cli, "dashboard", "--no-open").ready).url),
  ];
  const shares = [];

  for (const [index, [name, { dollars: paid }]] of Object.entries(LOGS).entries()) {
    const { baseline, leantail, untouched } = sessions[index];
    expect(baseline.dollars).toBeCloseTo(paid, 5);
    // Against the whole history, both would look like a saving.
    expect(leantail.dollars).toBeLessThan(untouched.dollars);
    const [share, saved, isLoss] = [1 - leantail.dollars / paid, paid - leantail.dollars, name === "loses"];
    const [net, pair] = [lessOrMore(share), `${money(paid)} → ${money(leantail.dollars)}`];
    expect(net).toMatch(isLoss ? /% more$/ : /% less$/);
    shares.push(share);

    const { status } = await readSession(engine, name);
    const row = replayed.split("\n").find((line) => line.startsWith(name));
    expect(row.replace(/ +/g, " ")).toContain(`${pair} ${money(saved)} ${net}`);
    expect((await cli.run("stats", name)).stdout).toContain(
      `Estimated ${isLoss ? "loss" : "saving"}: ${money(Math.abs(saved))}, ${net}`,
    );
    expect(describeInBrief(status)).toContain(`costs about ${net}`);
    expect(describeOutcome("status", status)).toContain(`it costs ${net}, by estimate`);
    expect(describeRun(await readStats(engine, { sessionId: name }))).toContain(`they cost about ${net}`);
    for (const page of pages) {
      const cell = page.getByRole("row").filter({ hasText: pair }).locator("[data-label=Net]");
      expect([await cell.textContent(), await cell.getAttribute("class")]).toEqual([
        net,
        `number ${isLoss ? "loss" : "gain"}`,
      ]);
    }
  }
  await store.close();

  const median = (shares[0] + shares[1]) / 2;
  expect(total.spread).toEqual({ sessions: 2, losing: 1, median: expect.closeTo(median, 4) });
  for (const text of [replayed, (await cli.run("stats")).stdout]) {
    expect(text).toContain(`loss: ${money(-total.dollars.saved)}, ${lessOrMore(total.share)}`);
    expect(text).toContain(`The median session cost ${lessOrMore(median)}, and 1 of the 2 sessions cost more.`);
    expect(text).toContain(
      `whole history on every call, which the agent would not have sent: ${lessOrMore(total.againstWhole)}`,
    );
  }
  for (const page of pages)
    expect(await page.locator(".tiles").textContent()).toContain(
      `Estimated loss${lessOrMore(total.share)}${money(total.dollars.saved)}, net of the cacheMedian session${lessOrMore(median)}1 of 2 cost more`,
    );
});
