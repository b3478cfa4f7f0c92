export const MASK = "[redacted]";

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
/** A password that a program takes after a one-letter option. */
const OPTION_PASSWORD =
  /\b((?:curl [^\n]{0,500}?(?<= )(?:-u|--user) ["']?[^\s:]{1,100}:|sshpass -p ?["']?|mysql\w{0,8} [^\n|;&]{0,300}?(?<= )-p["']?))[^\s"'`$][^\s"'`]{0,200}/g;
const VALUE = `(?:(\\\\?["'])([^"'\\n\\\\]{4,500})|([^\\s"'\`\\\\,;&)}]{4,500})([,)])?)`;
const ASSIGNMENT = new RegExp(
  `((?:secret|token|passw(?:or)?d|(?:api|access|secret|private)[_-]?key)\\\\?["']? {0,3}[=:] {0,3}|--(?:password|token|secret|api-key) )${VALUE}`,
  "gi",
);
const VARIABLE = new RegExp(
  `((?<![A-Za-z0-9])(?:SECRET|PASS|PASSWORD|TOKEN|KEY|CREDENTIALS?)(?:_[A-Z_]{1,30})?=)${VALUE}`,
  "g",
);

// `WHOLE_SECRETS` and `ASSIGNMENT` are slow to try at every place. These start at a rare character, and match wherever those could.
const MAY_HOLD_WHOLE_SECRET =
  /[-_AJ](?:(?<=(?:[srp]k|gh[pousr]|github|glpat|xox.|xai|whsec|pypi|npm|hf)[-_]|eyJ)|Iza|[KS]IA|-BEGIN)/;
const MAY_HOLD_ASSIGNMENT =
  /[=:](?<=(?:secret|token|passw(?:or)?d|key)\\?["']? {0,3}.)|--(?:password|token|secret|api-key)/i;

/** Masks what looks like a credential. It is for text that leantail repeats; stored originals stay exact. */
export function redact(text: string): string {
  const masked = (MAY_HOLD_WHOLE_SECRET.test(text) ? text.replace(WHOLE_SECRETS, MASK) : text)
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(OPTION_PASSWORD, `$1${MASK}`)
    .replace(AUTHORIZATION, `$1${MASK}`);
  return (MAY_HOLD_ASSIGNMENT.test(masked) ? masked.replace(ASSIGNMENT, maskValue) : masked).replace(
    VARIABLE,
    maskValue,
  );
}

// Masks an assigned value only if it looks like a real secret: a quoted literal, a shell assignment or a mix of letters
// and digits. Code such as `token = parse(input)`, `login(password=password)` and `apiKey: string` is left alone.
function maskValue(whole: string, key: string, quote = "", quoted?: string, bare = "", after = ""): string {
  if (/^[$<{[=]/.test(quoted ?? bare) || bare.includes("(")) return whole;
  const secret = quoted || (/\w=$|^--p/i.test(key) && !after) || (/\d/.test(bare) && /[a-z]/i.test(bare));
  return secret ? `${key}${quote}${MASK}${after}` : whole;
}
