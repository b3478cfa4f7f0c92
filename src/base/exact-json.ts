import { randomUUID } from "node:crypto";
import { getEnvironmentData, setEnvironmentData } from "node:worker_threads";
import { endOfString } from "./json-ends.ts";

// A copy that goes to another thread keeps an object's fields and loses its class. So an exact number is known by a key,
// which all threads share and no client can guess.
const SHARED_AS = "leantail exact number";
const MARK = String(getEnvironmentData(SHARED_AS) ?? randomUUID());
setEnvironmentData(SHARED_AS, MARK);
const MARKED = new RegExp(`\\{"hashed":"[^"]*","${MARK}":"([^"]*)"\\}`, "g");

// A hash covers the digits of a number of 16 characters or more, in a document that matches this, and the rounded value
// of any other. Node hashes depend on that, so it can never change.
const LONG_NUMBER = /[:,[]\s{0,200}-?[\d.]{16}[\d.eE+-]{0,400}\s{0,200}[,\]}]/;
const LONG = 16;

type Visitor = (key: string, value: unknown) => unknown;

let keepsDigits = false;

/** A number that a double would write differently, such as 9223372036854775807, 1e400 or 1.0. */
class ExactNumber {
  /** What stands for it in a hash. */
  readonly hashed: string;

  constructor(digits: string, hashed: string) {
    this.hashed = hashed;
    Object.assign(this, { [MARK]: digits });
  }

  /** Plain `JSON.stringify` gets the nearest double. */
  toJSON(): unknown {
    return keepsDigits ? this : toPlainNumber(this);
  }

  toString(): string {
    return String(toPlainNumber(this));
  }
}

export const isExactNumber = (value: unknown): value is { hashed: string } =>
  typeof value === "object" && value !== null && MARK in value;

/** The nearest double to an exact number. Any other value stays as it is. */
export const toPlainNumber = (value: unknown): unknown =>
  isExactNumber(value) ? Number(Reflect.get(value, MARK)) : value;

/** Like `JSON.parse`, but a number that a double would write differently keeps its digits, for `stringifyExact`. */
export function parseExact(source: string, reviver?: Visitor): unknown {
  const plain: unknown = JSON.parse(source, reviver);
  const token = /"|-?\d[\d.eE+-]*/g;
  let [marked, copied] = ["", 0];
  for (let match = token.exec(source); match; match = token.exec(source)) {
    const [text] = match;
    if (text === '"') token.lastIndex = endOfString(source, match.index) + 1;
    else if (String(Number(text)) !== text) {
      marked += `${source.slice(copied, match.index)}"${MARK}${text}"`;
      copied = token.lastIndex;
    }
  }
  if (!marked) return plain;
  const hasLongNumber = LONG_NUMBER.test(source);
  return JSON.parse(marked + source.slice(copied), (key, value: unknown) => {
    if (typeof value !== "string" || !value.startsWith(MARK)) return reviver ? reviver(key, value) : value;
    const digits = value.slice(MARK.length);
    return new ExactNumber(digits, hasLongNumber && digits.length >= LONG ? digits : JSON.stringify(Number(digits)));
  });
}

export function stringifyExact(value: unknown, replacer?: Visitor): string {
  keepsDigits = true;
  try {
    return JSON.stringify(value, replacer).replace(MARKED, "$1");
  } finally {
    keepsDigits = false;
  }
}
