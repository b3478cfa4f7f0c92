import { type Command, InvalidArgumentError, Option, type OptionValues } from "commander";
import { money } from "../../base/figures.ts";
import { stripControlCodes } from "../../base/log-line.ts";
import { FORMATS } from "../../formats/index.ts";
import { text, upstreamOption } from "../options.ts";
import { requireYes } from "../require-yes.ts";
import type { TargetOptions } from "./choose-target.ts";
import { ASSUMED_PRICE, type LiveModel } from "./live-model.ts";

export interface LiveOptions extends TargetOptions {
  live?: boolean;
  yes?: boolean;
  maxDollars: number;
  json?: boolean;
}

function dollars(given: string): number {
  if (/^\d*\.?\d+$/.test(given) && Number(given) > 0) return Number(given);
  throw new InvalidArgumentError("It must be an amount above 0, such as 2.50.");
}

export function addLiveOptions<Args extends unknown[], Options extends OptionValues>(
  command: Command<Args, Options>,
  { does, cap }: { does: string; cap: number },
) {
  return command
    .option("--live", `${does}; this spends money, and asks first`)
    .addOption(new Option("--format <format>", "with --live (default: by the model's name)").choices(FORMATS))
    .addOption(upstreamOption())
    .option("--key-env <name>", "with --live, the variable that holds the key", text)
    .option("--max-dollars <amount>", "with --live, the most to spend", dollars, cap)
    .option("-y, --yes", "with --live, do not ask first");
}

/** Says what will be sent, where, and for about how much. It goes to stderr, so that `--json` can be piped to a file. */
export async function askToSpend(live: LiveModel, { what, cost, yes }: { what: string; cost: number; yes?: boolean }) {
  const { model, format, url, keyName } = live.target;
  const { input_price, output_price } = ASSUMED_PRICE;
  const assumed = ` No price is known for it, so this takes $${input_price} in and $${output_price} out for a million tokens.`;
  const lines = [
    `It sends: ${what}`,
    `To:       ${url.origin}${url.pathname} (${format}), for ${model}, with ${keyName ? `the key in ${keyName}` : "no key"}`,
    `Cost:     about ${money(cost)}, and less where a cache hits. It stops before ${money(live.cap)}.${live.isPriceAssumed ? assumed : ""}`,
  ];
  process.stderr.write(`${stripControlCodes(lines.join("\n"))}\n\n`);
  if (!yes) await requireYes({ question: "Send it?", refusal: "nothing was sent", output: process.stderr });
}
