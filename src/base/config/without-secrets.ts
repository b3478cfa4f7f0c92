import { redact } from "../redact.ts";
import { isSecretKey } from "./keys.ts";
import type { Config } from "./schema.ts";

const HIDDEN = "[hidden]";
const SECRET_FIELD = /(^|[_-])(key|token|secret|password|authorization)$|apikey/i;

/**
 * A copy of the settings with credentials hidden, for printing. Every string is checked, since a URL can carry a login
 * or a key, and `extra_body` can hold anything.
 */
export function withoutSecrets(config: Config): Config {
  const mask = (key: string, value: unknown) => {
    if (typeof value !== "string" || !value) return value;
    if (isSecretKey(key) || SECRET_FIELD.test(key)) return HIDDEN;
    if (!/^https?:/.test(value)) return redact(value);
    return value.replace(/\/\/[^/]*@/, `//${HIDDEN}@`).replace(/(?<=[?&](?!api-version=)[^=&]*=)[^&]+/g, HIDDEN);
  };
  return JSON.parse(JSON.stringify(config, mask));
}
