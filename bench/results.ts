import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { lessOrMore, money, percent } from "../src/base/figures.ts";
import { formatCount } from "../src/base/text.ts";
import SESSIONS from "./sessions.json" with { type: "json" };

// The README's results: one `leantail replay` of the public sessions, with default settings.

const ROOT = join(import.meta.dirname, "..");
const KEPT_LOGS = join(ROOT, "node_modules/.cache/public-sessions");
const IN_README = /(?<=<!-- results -->\n\n).*(?=\n\n<!-- end of results -->)/s;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { from: { type: "string", default: "https://raw.githubusercontent.com" }, write: { type: "boolean" } },
});

async function download(path) {
  const file = join(KEPT_LOGS, path.replaceAll("/", "_"));
  if (existsSync(file)) return file;
  const reply = await fetch(`${values.from}/${path}`);
  if (!reply.ok) throw new Error(`cannot fetch ${reply.url}: ${reply.status}`);
  mkdirSync(KEPT_LOGS, { recursive: true });
  writeFileSync(file, Buffer.from(await reply.arrayBuffer()));
  return file;
}

function replay(logs) {
  const home = mkdtempSync(join(tmpdir(), "leantail-results-"));
  const options = { env: { LEANTAIL_HOME: home }, stdio: ["ignore", "pipe", "inherit"], maxBuffer: 1e8 };
  try {
    return JSON.parse(
      execFileSync(process.execPath, [join(ROOT, "dist/cli.js"), "replay", "--json", ...logs], options),
    );
  } finally {
    rmSync(home, { recursive: true });
  }
}

const { total, sessions } = replay(positionals.length ? positionals : await Promise.all(SESSIONS.map(download)));
const { calls, dollars, share, spread, facts, outputDollars, againstWhole = share } = total;
const shares = sessions.map(({ saved }) => saved.share);
const rows = [
  [`${sessions.length} sessions, ${formatCount(calls)} model calls`, ""],
  ["Input bill without leantail, with the agents' own compaction", money(dollars.without)],
  ["**Input bill with leantail**", `**${money(dollars.sent)}, ${lessOrMore(share)}**`],
  ["The median session", lessOrMore(spread?.median ?? share)],
  ["Sessions that cost more", `${spread?.losing ?? Number(share < 0)} of ${sessions.length}`],
  ["The worst session, and the best", `${lessOrMore(Math.min(...shares))}, ${lessOrMore(Math.max(...shares))}`],
  ["The whole bill, with the model's output", lessOrMore(dollars.saved / (dollars.without + outputDollars))],
  ["Facts that replies needed, still in view", percent(facts.inView, facts.needed)],
  ["Against the whole history on every call, with no compaction", lessOrMore(againstWhole)],
];
const [left, right] = [0, 1].map((column) => Math.max(...rows.map((row) => row[column].length)));
const table = rows
  .toSpliced(1, 0, ["-".repeat(left), `${"-".repeat(right - 1)}:`])
  .map(([name, figure]) => `| ${name.padEnd(left)} | ${figure.padStart(right)} |`)
  .join("\n");
console.log(table);
const readme = join(ROOT, "README.md");
if (values.write)
  writeFileSync(
    readme,
    readFileSync(readme, "utf8").replace(IN_README, () => table),
  );
