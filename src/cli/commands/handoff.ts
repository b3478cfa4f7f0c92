import { type Command, Option } from "commander";
import { type AgentName, RUNNABLE } from "../../agents/index.ts";
import { refuse } from "../../base/errors.ts";
import { formatCount } from "../../base/text.ts";
import { estimateTokens } from "../../core/transcript/tokens.ts";
import type { Engine } from "../../engine/engine.ts";
import { type Asked, prepareHandover, writeMarkdownHandover } from "../../engine/handover/prepare-handover.ts";
import { checkOutput } from "../check-output.ts";
import { checkFilesOf } from "../handoff/check-files.ts";
import { chooseSource } from "../handoff/choose-source.ts";
import { chooseHistory, storeLog } from "../handoff/take-history.ts";
import { checkReplaceable, writePrivately } from "../handoff/write-file.ts";
import { policyOption, storeOption, tenantOption, text, upstreamOption } from "../options.ts";
import { forStdout, tell } from "../output.ts";
import { startAgent } from "../start-agent.ts";
import { withEngine } from "../with-engine.ts";

interface Options {
  to?: AgentName;
  focus?: string;
  out?: string;
  store?: string;
  tenant?: string;
  upstream?: string;
  withoutOrgPolicy?: boolean;
}

export function addHandoff(program: Command): void {
  program
    .command("handoff")
    .description("carry a session's work on in a new session of any agent, or write it out as Markdown")
    .usage("[options] [session|file] [-- args...]")
    .argument("[session|file...]", "a session's id or an agent's log; by default the latest session of this folder")
    .addOption(new Option("--to <agent>", "start this agent with it; what follows -- is passed on").choices(RUNNABLE))
    .option("--focus <topic>", "give material that matches this the first claim on the hand-over", text)
    .option("--out <file>", "write the Markdown here; with neither this nor --to, it is printed", text)
    .addOption(upstreamOption())
    .addOption(storeOption())
    .addOption(tenantOption().conflicts("to"))
    .addOption(policyOption())
    .action((operands: string[], options: Options) => {
      // The parser does not say which operands followed the dashes.
      const dashes = process.argv.indexOf("--", 2);
      const args = dashes < 0 ? [] : process.argv.slice(dashes + 1);
      const [given, extra] = operands.slice(0, operands.length - args.length);
      if (extra !== undefined)
        throw refuse(`handoff takes one session or file, and the agent's arguments after --, not ${extra}`);
      if (args.length && !options.to) throw refuse("what follows -- is for an agent; name one with --to");
      return handOff(given, args, options);
    });
}

async function handOff(given: string | undefined, args: string[], { to, focus, out, tenant, ...options }: Options) {
  checkOutput({ flag: "--out", out, inputs: [given, options.store] });
  if (out) checkReplaceable(out);
  const handover = await withEngine({ store: options.store, tenant, creates: Boolean(to) }, async (engine) => {
    const found = await chooseSource(engine.store, given);
    if (to && found.session.user !== undefined)
      throw refuse(`${found.session.id} is an end user's session, which no agent of yours may reach; use --out`);
    const history = chooseHistory(found);
    const asked = { ...history, focus, checkFilesOf };
    if (out || !to) await writeOut(engine, asked, out);
    if (!to) return undefined;
    if (history.logged) await storeLog(engine.store, found);
    return prepareHandover(engine, asked);
  });
  if (!to || !handover) return;
  tell(
    `starting ${to}; its model gets the hand-over, of ${formatCount(estimateTokens(handover.texts[0] ?? ""))} tokens, with your first message`,
  );
  await startAgent({ ...options, name: to, args, handover });
}

async function writeOut(engine: Engine, asked: Asked, out: string | undefined): Promise<void> {
  const markdown = `${await writeMarkdownHandover(engine, asked)}\n`;
  if (!out) return void process.stdout.write(forStdout(markdown));
  writePrivately(out, markdown);
  tell(`wrote ${out}, of ${formatCount(estimateTokens(markdown))} tokens`);
}
