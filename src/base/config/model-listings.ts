import { calcPrice } from "@pydantic/genai-prices";
import { asNumber, asObject, asObjects } from "../json.ts";
import table from "./model-table.json" with { type: "json" };

/** What a public list says of a model. Prices are dollars for a million tokens. */
export interface Listing {
  source: string;
  /** The figures are those of a relative, as the model itself is in no list. */
  isEstimate?: boolean;
  /** The list has this very name, so its window is that of the host that uses the name. */
  isExact?: boolean;
  window?: number;
  /** Input, output, a cache read and a cache write. The last two are 0 where there is no such price. */
  price?: number[];
  /** For each: the size of prompt above which it applies, and its input and output prices. */
  tiers?: number[][];
  /** The cache's lifetime, in seconds. */
  ttl?: number;
}

const ROWS = new Map<string, Omit<Listing, "source">>(Object.entries(table.models));

/** A name without what hosts add to it: a path, a region, a variant, a date, and their way to write a version. */
const toBareName = (name: string) =>
  name
    .replace(/^.*\/|:(free|nitro|floor|online|thinking|exacto|batch)$/g, "")
    .replace(/^([a-z-]+\.)+(?=[a-z])|-v\d:\d$/g, "")
    .replace(/[-@](20\d{6}|20\d\d-\d\d-\d\d)(-v1)?$/, "")
    .replace(/(?<=\d)[.p](?=\d)/g, "-");

/** `claude-opus-5-6` is version 5.06 of `claude-opus-`. A size such as `27b` is no version. */
function splitVersion(bareName: string) {
  const [, line, major, minor = 0, variant] =
    /^(\D+)(\d{1,2})(?![\db])(?:-(\d{1,2})(?![\db]))?(.*)$/.exec(bareName) ?? [];
  return line ? { line, version: Number(major) + Number(minor) / 100, variant } : undefined;
}

function listAll() {
  return Array.from(ROWS)
    .filter(([name]) => !name.endsWith(":free"))
    .map(([name, row]) => ({ name, row, bareName: toBareName(name), ...splitVersion(toBareName(name)) }));
}
let all: ReturnType<typeof listAll> | undefined;

/** The table has what is on sale now. This list also has the retired models that old logs name. */
function findRetired(name: string): Listing | undefined {
  const found =
    calcPrice({ input_tokens: 0 }, name.replace(/^.*\//, "")) ??
    (/^([a-z-]+\.)+[a-z]/.test(name) ? calcPrice({ input_tokens: 0 }, name, { providerId: "aws" }) : null);
  if (!found) return undefined;
  const { input_mtok, output_mtok, cache_read_mtok, cache_write_mtok } = found.model_price;
  const at = (price: unknown, tokens: number) => {
    const { base = price, tiers } = asObject(price);
    return asNumber(asObjects(tiers).findLast(({ start }) => tokens > asNumber(start))?.price ?? base);
  };
  const steps = asObjects(asObject(input_mtok).tiers).map(({ start }) => asNumber(start));
  return {
    source: "genai-prices",
    window: found.model.context_window,
    price: [input_mtok, output_mtok, cache_read_mtok, cache_write_mtok].map((price) => at(price, 0)),
    tiers: steps.map((step) => [step, at(input_mtok, step + 1), at(output_mtok, step + 1)]),
  };
}

/** The newest earlier version. One of another variant may cost ten times as much, so it lends only its window. */
function findRelative(bareName: string): Listing | undefined {
  const wanted = splitVersion(bareName);
  const earlier = (all ?? [])
    .filter(({ line, version = Infinity }) => wanted && line === wanted.line && version <= wanted.version)
    .sort((a, b) => (b.version ?? 0) - (a.version ?? 0));
  const alike = earlier.find(({ variant }) => variant === wanted?.variant);
  // A name with a size or a tag is most likely served by its user, with whatever window fits their machine.
  const relative = alike ?? (/\db\b|:/.test(bareName) ? undefined : earlier[0]);
  if (!relative) return undefined;
  const figures = alike ? alike.row : { window: relative.row.window };
  return { ...figures, source: `an estimate, from ${relative.name}`, isEstimate: true };
}

/** The input price of a model when it is served fast, where the table has that under a name of its own. */
export function findFastPrice(name: string): number | undefined {
  all ??= listAll();
  const wanted = `${toBareName(name)}-fast`;
  return all.find(({ bareName }) => bareName === wanted)?.row.price?.[0];
}

/** Every listing that bears on a name in lower case, the closest first. */
export function findListings(name: string): Listing[] {
  all ??= listAll();
  const [exact, bareName] = [ROWS.get(name), toBareName(name)];
  const elsewhere = all.filter((one) => one.bareName === bareName && one.name !== name);
  const own = exact && { ...exact, source: table.source, isExact: true };
  const listings = [
    own,
    own?.price ? undefined : findRetired(name),
    ...elsewhere.map((one) => ({ ...one.row, source: `${table.source}, as ${one.name}` })),
    findRelative(bareName),
  ];
  return listings.filter((one) => one !== undefined);
}
