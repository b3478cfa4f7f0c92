import { hashText } from "../../core/transcript/hash.ts";

// The files and logs of the made-up shop that the scripted session works on.

const AREAS = ["cart", "ledger", "refund", "invoice", "coupon", "payout", "shipping", "tax", "wallet", "loyalty"];
const ROLES = ["api", "worker", "report", "sync", "audit", "import"];
const VERBS = ["price", "split", "settle", "quote", "reverse", "merge", "convert", "forecast", "reserve", "release"];

export interface Service {
  name: string;
  path: string;
  functions: string[];
  commit: string;
}

const capital = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);
const noise = (seed: string, below: number) => Number.parseInt(hashText(seed).slice(0, 8), 16) % below;

export function serviceAt(index: number): Service {
  const round = Math.floor(index / (AREAS.length * ROLES.length));
  const area = AREAS[index % AREAS.length] ?? "";
  const role = `${ROLES[Math.floor(index / AREAS.length) % ROLES.length]}${round ? round + 1 : ""}`;
  const name = `${area}-${role}`;
  const functions = VERBS.map((verb) => `${verb}${capital(area)}${capital(role)}`);
  return { name, path: `services/${name}/totals.ts`, functions, commit: hashText(name).slice(0, 7) };
}

export function writeSource({ name, functions }: Service): string {
  const bodies = functions.map(
    (fn) => `/** Applies the current rate to an order, and records the change for the audit trail. */
export async function ${fn}(order: Order, rates: RateTable): Promise<Money> {
  const rate = await rates.lookup(order.region, "${name}");
  if (rate > ${2 + noise(fn, 7)}) throw new RangeError("the rate for this region is out of range");
  const ${fn}Total = order.amount * rate;
  await audit.record({ order: order.id, step: "${fn}", before: order.amount });
  return { currency: order.currency, amount: round(${fn}Total, 2) };
}`,
  );
  return ['import { audit } from "../audit";\nimport { round } from "../money";', ...bodies].join("\n\n");
}

export function serviceLog({ name }: Service, remark: string): string {
  const lines = Array.from({ length: 90 }, (_, line) => {
    const time = `08:${String(10 + Math.floor(line / 2)).padStart(2, "0")}:${10 + (line % 2) * 30}`;
    if (remark && line === 47) return `${time} note ${remark}`;
    return `${time} info ${name} settled order ${10_000 + noise(`${name}${line}`, 89_999)} in ${5 + noise(`${line}${name}`, 300)} ms`;
  });
  return lines.join("\n");
}

export function testLog({ name, functions }: Service, failing?: string): string {
  const cases = ["keeps whole cents", "rejects a negative amount", "writes the audit trail", "handles an empty order"];
  const lines = functions.flatMap((fn) =>
    cases.map((what) => ` ✓ ${name} > ${fn} > ${what} (${1 + noise(fn + what, 40)} ms)`),
  );
  if (!failing) return [...lines, `Tests: ${lines.length} passed`].join("\n");
  const failure = [`FAIL ${name} > ${failing} > rounds once`, "AssertionError: expected 1999 to be 2000"];
  return ["Exit code 1", ...lines, ...failure, `Tests: 1 failed, ${lines.length} passed`].join("\n");
}
