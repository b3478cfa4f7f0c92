import { expect } from "vitest";
import { z } from "zod";
import { output, png, textOf } from "./payloads.ts";

export const fileText = (name) => output(name, 2500, `needle${/\d+/.exec(name)}z buried`);

export function expectRecalled(provider, seen) {
  expect(provider.refusals).toEqual([]);
  expect(seen.original).toContain("needle0z");
  expect(seen.recalled).toContain(seen.original);
  expect(seen.found).toContain("needle1z buried");
}

export const SMALL = {
  store: ":memory:",
  config: { compression: { threshold_tokens: 25_000 }, eviction: { min_age_turns: 2, protect_last_n: 2 } },
};
export const HEAVY = output("a heavy argument", 500);
export const input = z.object({ command: z.string(), notes: z.string() });
export const shell = (command) => ({ tool: "shell", input: { command, notes: HEAVY } });
export const IMAGE = png(1280, 720);

/** The first call's heavy argument and the user's image both leave the view before the summary does. */
export function expectEvicted({ received }) {
  const [first, evicted] = [received[1], received.find((call) => textOf(call).includes("[evicted"))].map(textOf);
  expect([first, evicted].map((text) => text.includes(IMAGE))).toEqual([true, false]);
  expect(evicted.match(/a heavy argument line 9 /g).length).toBeLessThan(4);
}
