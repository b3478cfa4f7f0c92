import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutMembers } from "./calls.ts";

test("the members that stay keep their bytes, however they were written", () => {
  const written = fc.oneof(
    fc.json({ stringUnit: "binary" }),
    fc.constantFrom("9223372036854775807", "1.0E+400", "-0", '"\\/\\ud800\u2028\u007f"', "[ 1 ,\r\n\t2 ]"),
  );
  const member = fc.record({ key: fc.string({ unit: "binary" }), value: written, dropped: fc.boolean() });
  fc.assert(
    fc.property(fc.uniqueArray(member, { selector: ({ key }) => key }), (members) => {
      const write = (list) => list.map(({ key, value }) => `${JSON.stringify(key)} :\r\n${value}`);
      const keys = ["absent key", ...members.filter(({ dropped }) => dropped).map(({ key }) => key)];
      expect(withoutMembers(` {\r\n${write(members).join(" , ")}\n}`, keys)).toBe(
        `{${write(members.filter(({ dropped }) => !dropped))}}`,
      );
    }),
    { seed: 24, numRuns: 300 },
  );
});
