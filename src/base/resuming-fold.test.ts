import fc from "fast-check";
import { expect, test } from "vitest";
import { markUnchanging } from "./once-per-value.ts";
import { resumingList } from "./resuming-fold.ts";

const objects = Array.from({ length: 60 }, (_, id) => ({ id }));
objects.forEach(markUnchanging);
const place = (items, start) => items.map(({ id }, offset) => `${start + offset}: ${id}`);

test("a list gives the same, however it was cut back, edited or added to since the last", () => {
  const edit = fc.record({ keeps: fc.nat(40), adds: fc.array(fc.constantFrom(...objects), { maxLength: 20 }) });
  fc.assert(
    fc.property(fc.array(edit, { minLength: 8 }), (edits) => {
      const resuming = resumingList(place);
      let list = [];
      for (const { keeps, adds } of edits) {
        list = [...list.slice(0, keeps), ...adds];
        expect(resuming(list)).toEqual(place(list, 0));
      }
    }),
    { seed: 1 },
  );
});

test("two lists that open alike and grow by turns each have their old items read once", () => {
  const reads = [];
  const resuming = resumingList((items) => items.map((item) => reads.push(item)));
  const other = objects.with(1, { id: -1 });
  for (let length = 40; length <= 60; length++) for (const list of [objects, other]) resuming(list.slice(0, length));
  expect(reads.filter(({ id }) => id === 20)).toHaveLength(2);
});

test("a list whose items may change is read anew", () => {
  const resuming = resumingList(place);
  const list = structuredClone(objects);
  resuming(list);
  list[1].id = -1;
  expect(resuming(list)[1]).toBe("1: -1");
});
