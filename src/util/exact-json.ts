import { randomUUID } from "node:crypto";
import { isSafeNumber, parse } from "lossless-json";

// A number of 16 digits or more may not survive JSON.parse. Few documents hold one, and the built-in parser is far faster.
const LONG_NUMBER = /[:,[]\s{0,200}-?[\d.]{16}[\d.eE+-]{0,400}\s{0,200}[,\]}]/;
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([^"]*)"`, "g");

type Visitor = (key: string, value: unknown) => unknown;

export class ExactNumber {
  readonly digits: string;

  constructor(digits: string) {
    this.digits = digits;
  }

  toJSON(): string {
    return `${MARK}${this.digits}`;
  }
}

/** Like `JSON.parse`, but a number that a double would round becomes an `ExactNumber`. */
export function parseExact(source: string, reviver?: Visitor): unknown {
  if (!LONG_NUMBER.test(source)) return JSON.parse(source, reviver);
  return parse(source, reviver, {
    parseNumber: (digits) => (isSafeNumber(digits) ? Number(digits) : new ExactNumber(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

export function stringifyExact(value: unknown, replacer?: Visitor): string {
  return JSON.stringify(value, replacer).replace(MARKED, "$1");
}
