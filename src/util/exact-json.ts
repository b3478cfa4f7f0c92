import { randomUUID } from "node:crypto";

// A number of 16 digits or more may not survive JSON.parse. Few documents hold one.
const LONG_NUMBER = /[:,[]\s{0,200}-?[\d.]{16}[\d.eE+-]{0,400}\s{0,200}[,\]}]/;
const BACKSLASH = 0x5c;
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

/** Where the JSON string that opens at `start` closes. */
export function endOfString(source: string, start: number): number {
  for (let end = source.indexOf('"', start + 1); end >= 0; end = source.indexOf('"', end + 1)) {
    let escapes = 0;
    while (source.charCodeAt(end - escapes - 1) === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return end;
  }
  return source.length;
}

/** Like `JSON.parse`, but a number that a double would round becomes an `ExactNumber`. */
export function parseExact(source: string, reviver?: Visitor): unknown {
  const plain: unknown = JSON.parse(source, reviver);
  if (!LONG_NUMBER.test(source)) return plain;
  const token = /"|-?\d[\d.eE+-]*/g;
  let [marked, copied] = ["", 0];
  for (let match = token.exec(source); match; match = token.exec(source)) {
    const [text] = match;
    if (text === '"') token.lastIndex = endOfString(source, match.index) + 1;
    else if (text.length >= 16 && String(Number(text)) !== text) {
      marked += `${source.slice(copied, match.index)}"${MARK}${text}"`;
      copied = token.lastIndex;
    }
  }
  if (!marked) return plain;
  return JSON.parse(marked + source.slice(copied), (key, value: unknown) => {
    if (typeof value === "string" && value.startsWith(MARK)) return new ExactNumber(value.slice(MARK.length));
    return reviver ? reviver(key, value) : value;
  });
}

export function stringifyExact(value: unknown, replacer?: Visitor): string {
  return JSON.stringify(value, replacer).replace(MARKED, "$1");
}
