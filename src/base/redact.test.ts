import { expect, test } from "vitest";
import { redact } from "./redact.ts";

test.each([
  ["SECRET_KEY_BASE=abcdefgh", "SECRET_KEY_BASE=[redacted]"],
  ["DB_PASS=hunter", "DB_PASS=[redacted]"],
  ["export STRIPE_KEY=plainword", "export STRIPE_KEY=[redacted]"],
  ['DB_PASSWORD="correct horse battery"', 'DB_PASSWORD="[redacted]"'],
  ['{\\"api_key\\": \\"abcd\\"}', '{\\"api_key\\": \\"[redacted]\\"}'],
  ["login(password=hunter22)", "login(password=[redacted])"],
  ["curl -sf -u admin:hunter https://a.test", "curl -sf -u admin:[redacted] https://a.test"],
  ["mysql -u root -phunter shop", "mysql -u root -p[redacted] shop"],
  ["sshpass -p 'hunter' ssh db", "sshpass -p '[redacted]' ssh db"],
  ["deploy --token hunter22", "deploy --token [redacted]"],
  ["https://app:hunter@db/app", "https://app:[redacted]@db/app"],
])("%s is masked", (text, masked) => {
  expect(redact(text)).toBe(masked);
});

test.each([
  "login(password=password)",
  "const token = parse(input);",
  "apiKey: string",
  "API_KEY=$FROM_VAULT",
  "docker run -u 1000:1000 app",
  "mysql -u root -p shop",
  "curl -u admin:$PASS https://a.test",
  "--token string",
  "MONKEY=banana",
])("%s is code, and stays", (text) => {
  expect(redact(text)).toBe(text);
});

const PREFIXES = `sk-ant- rk_live_ pk-test- sk- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xai- gsk_ whsec_ AIza pypi- npm_ hf_`;

test.each([
  ...PREFIXES.split(" ").map((prefix) => prefix + "q".repeat(32)),
  `AKIA${"Q".repeat(16)}`,
  `ASIA${"Q".repeat(16)}`,
  "eyJqqqqqqqq.qqqqqqqq.qqqqqqqq",
  "-----BEGIN PRIVATE KEY-----\nqqqq\n-----END PRIVATE KEY-----",
])("%s is masked, though nothing else in the text hints at a secret", (secret) => {
  expect(redact(`see ${secret} here`)).toBe("see [redacted] here");
});

test.each(["Secret : ", "token:", "passwd=", 'private-Key"   : ', "--password "])(
  "what follows %s is masked",
  (key) => {
    expect(redact(`${key}hunter22`)).toBe(`${key}[redacted]`);
  },
);
