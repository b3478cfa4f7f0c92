import { isSafeNumber, LosslessNumber, parse, stringify } from "lossless-json";

// A number of 16 digits or more may not survive JSON.parse. Few documents hold one, and the built-in parser is far faster.
const LONG_NUMBER = /[:,[]\s{0,200}-?[\d.]{16}[\d.eE+-]{0,400}\s{0,200}[,\]}]/;

/** Like `JSON.parse`, but a number that a double would round keeps its digits. */
export function parseExact(source: string): unknown {
  const value: unknown = JSON.parse(source);
  if (!LONG_NUMBER.test(source)) return value;
  return parse(source, undefined, {
    parseNumber: (digits) => (isSafeNumber(digits) ? Number(digits) : new LosslessNumber(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

export function stringifyExact(value: unknown): string {
  const source = JSON.stringify(value);
  return source.includes('{"isLosslessNumber":true,') ? (stringify(value) ?? source) : source;
}
