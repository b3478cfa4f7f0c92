import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

// Writes src/base/config/model-table.json from the model data of @earendil-works/pi-ai (MIT, by Mario Zechner and
// contributors). None of that package's code is run. Usage: npm run update-models [-- VERSION]

const PACKAGE = "@earendil-works/pi-ai";
/** Where two list one name, the first wins. Subscriptions and resellers that reuse the makers' names are left out. */
const LISTS = [
  ...["anthropic", "openai", "google", "deepseek", "mistral", "xai", "zai", "minimax", "moonshotai", "kimi-coding"],
  ...["xiaomi", "meta", "ant-ling", "openrouter", "vercel-ai-gateway", "amazon-bedrock", "together", "fireworks"],
  ...["groq", "cerebras", "baseten", "huggingface", "cloudflare-workers-ai", "qwen-token-plan"],
];

interface Cost {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  tiers?: (Cost & { inputTokensAbove: number })[];
}
interface Listed {
  id: string;
  type: string;
  contextWindow: number;
  cost: Cost;
  promptCache?: { short?: number };
}

function toRow({ id, contextWindow, cost, promptCache }: Listed) {
  // The data gives a GPT the window at which its price rises, to keep pi under that. The real one is larger.
  const isPriceStep = cost.tiers?.some(({ inputTokensAbove }) => inputTokensAbove === contextWindow);
  // A price of 0 stands for a subscription too, and a negative one for a router.
  const isPriced = cost.input > 0 || id.endsWith(":free");
  return {
    window: isPriceStep ? undefined : contextWindow,
    price: isPriced ? [cost.input, cost.output, cost.cacheRead, cost.cacheWrite] : undefined,
    tiers: cost.tiers?.map(({ inputTokensAbove, input, output }) => [inputTokensAbove, input, output]),
    ttl: promptCache?.short,
  };
}

const folder = mkdtempSync(join(tmpdir(), "leantail-models-"));
const run = (program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: folder, encoding: "utf8" }).trim();
// Asked for by name alone, npm would pick the newest release that runs on this Node.
const version = process.argv[2] ?? JSON.parse(run("npm", "view", PACKAGE, "dist-tags.latest", "--json"));
run("tar", "xzf", run("npm", "pack", "--silent", `${PACKAGE}@${version}`));
const read = (name: string) =>
  JSON.parse(readFileSync(join(folder, `package/dist/providers/data/${name}.json`), "utf8"));

const rows = new Map<string, string>();
for (const list of LISTS) {
  for (const model of Object.values<Record<string, Listed>>(read(list)).flatMap(Object.values)) {
    const name = model.id.toLowerCase();
    if (model.type === "chat" && !name.endsWith(":batch") && !rows.has(name))
      rows.set(name, JSON.stringify(toRow(model)));
  }
}
const source = `pi-ai ${version}, of ${read(".manifest").generatedAt.slice(0, 10)}`;
const credit = `Model data from ${PACKAGE}, by Mario Zechner and contributors, under the MIT licence`;
const lines = Array.from(rows, ([name, row]) => `${JSON.stringify(name)}:${row}`);
writeFileSync(
  join(import.meta.dirname, "../src/base/config/model-table.json"),
  `${JSON.stringify({ source, credit }).slice(0, -1)},"models":{\n${lines.join(",\n")}\n}}\n`,
);
rmSync(folder, { recursive: true });
console.log(`${rows.size} models from ${source}`);
