import { expect } from "vitest";
import { z } from "zod";
import { output, png, summaryOf, textOf } from "./payloads.ts";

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

/** The first call's heavy argument leaves the view before the summary comes. The open request's image outlasts both. */
export function expectEvicted({ received }) {
  const evicted = received.map(textOf).find((text) => text.includes("[evicted"));
  expect([received.some(summaryOf), received.every((call) => textOf(call).includes(IMAGE))]).toEqual([true, true]);
  expect(evicted.match(/a heavy argument line 9 /g).length).toBeLessThan(4);
}
