import { refuse } from "../../base/errors.ts";

// These arguments come from models and from JavaScript, where no compiler has checked them.

export function checkString(name: string, value: unknown): void {
  if (typeof value !== "string") throw refuse(`${name} must be a string`);
}

export function checkWhole(name: string, value: unknown, least: number): void {
  if (!Number.isSafeInteger(value) || Number(value) < least) {
    throw refuse(`${name} must be a whole number, ${least} or more`);
  }
}
