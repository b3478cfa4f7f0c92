import { expect, test } from "vitest";
import { parseExact, stringifyExact } from "./exact-json.ts";
import { asNumber, isObject, stableStringify } from "./json.ts";

test.each(["9223372036854775807", "0.12345678901234567890", "1e400", "-1E-400", "1e+2", "1.0", "2.50", "-0"])(
  "%s keeps its digits, alone, nested and in a copy for another thread, and is read as a number",
  (digits) => {
    for (const source of [digits, `{"a":[${digits},{"b":${digits}}],"c":"${digits}"}`])
      expect(stringifyExact(structuredClone(parseExact(source)))).toBe(source);
    const value = parseExact(digits);
    expect([isObject(value), asNumber(value)]).toEqual([false, asNumber(Number(digits))]);
    expect(JSON.stringify(value)).toBe(JSON.stringify(Number(digits)));
  },
);

test.each([
  ["[1.0,1e2,-0,1e400]", "[1,100,0,null]"],
  ["[12345678901234567891,1.50]", "[12345678901234567891,1.5]"],
  ["[1.23456789012300e+10]", "[1.23456789012300e+10]"],
  ["[1.2345678901230e+10]", "[12345678901.23]"],
])("%s is hashed as %s, which is what stores hold", (source, hashed) => {
  expect(stableStringify(parseExact(source))).toBe(hashed);
});
