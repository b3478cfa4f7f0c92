const MASK = "[redacted]";

// Every repeat is bounded or cannot backtrack, so the time is linear on any input.
const WHOLE_SECRETS = new RegExp(
  [
    "-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\\w+/=\\s\\\\→:,]{0,20000}(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?",
    "\\b(?:sk|rk|pk)[-_](?:ant|proj|or|live|test)[-_][\\w-]{8,500}",
    "\\bsk-[\\w-]{20,500}",
    "\\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xai-|gsk_|whsec_|AIza|pypi-)[\\w-]{16,500}",
    "\\b(?:npm|hf)_[A-Za-z0-9]{30,100}",
    "\\b(?:AKIA|ASIA)[A-Z0-9]{16}\\b",
    "\\beyJ[\\w-]{8,400}\\.[\\w-]{8,4000}\\.[\\w-]{8,1000}",
  ].join("|"),
  "g",
);
const URL_PASSWORD = /(:\/\/[^\s:/@]{0,100}:)[^\s/]{1,200}(?=@)/g;
const AUTHORIZATION = /\b(Bearer |Authorization: (?:Basic|token) )[\w.~+/=-]{12,2000}/gi;
const ASSIGNMENT =
  /((?:secret|token|passw(?:or)?d|(?:api|access|secret|private)[_-]?key)\\?["']? {0,3}[=:] {0,3}|--password )(\\?["'])?([^\s"'`\\,;&]{4,500})/gi;

/** Masks what looks like a credential. It is for text that leantail repeats; stored originals stay exact. */
export function redact(text: string): string {
  return text
    .replace(WHOLE_SECRETS, MASK)
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(AUTHORIZATION, `$1${MASK}`)
    .replace(ASSIGNMENT, (whole, key: string, quote: string | undefined, value: string) => {
      return isSecret(key, value, quote !== undefined) ? `${key}${quote ?? ""}${MASK}` : whole;
    });
}

// `token = parse(input)` and `apiKey: string` are code. A literal, a shell assignment or a mix of letters and digits is not.
function isSecret(key: string, value: string, quoted: boolean): boolean {
  if (/^[$<{[=]/.test(value) || (!quoted && value.includes("("))) return false;
  return quoted || /\w=$|^--/.test(key) || (/\d/.test(value) && /[a-z]/i.test(value));
}
