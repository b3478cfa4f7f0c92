import { expect, test } from "vitest";
import { redact } from "./redact.ts";

test.each([
  ["SECRET_KEY_BASE=abcdefgh", "SECRET_KEY_BASE=[redacted]"],
  ["DB_PASS=hunter", "DB_PASS=[redacted]"],
  ["export STRIPE_KEY=plainword", "export STRIPE_KEY=[redacted]"],
  ['DB_PASSWORD="correct horse battery"', 'DB_PASSWORD="[redacted]"'],
  ['{\\"api_key\\": \\"abcd\\"}', '{\\"api_key\\": \\"[redacted]\\"}'],
  ["login(password=hunter22)", "login(password=[redacted])"],
  ["https://app:hunter@db/app", "https://app:[redacted]@db/app"],
])("%s is masked", (text, masked) => {
  expect(redact(text)).toBe(masked);
});

test.each([
  "login(password=password)",
  "const token = parse(input);",
  "apiKey: string",
  "API_KEY=$FROM_VAULT",
  "MONKEY=banana",
])("%s is code, and stays", (text) => {
  expect(redact(text)).toBe(text);
});
