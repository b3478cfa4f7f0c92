const VARIABLES = { sslmode: "PGSSLMODE", sslrootcert: "PGSSLROOTCERT", sslcert: "PGSSLCERT", sslkey: "PGSSLKEY" };

/** The URL with which `pg` gives TLS settings the meaning that psql gives them. Left alone, it reads each mode as verify-full. */
export function readAsPsql(url: string, env = process.env): string {
  const [base, ...rest] = url.split("?");
  const query = new URLSearchParams(rest.join("?"));
  // These two are `pg`'s own.
  if (query.has("ssl") || query.has("uselibpqcompat")) return url;
  if (!query.has("sslmode") && !env.PGSSLMODE && query.get("sslrootcert") !== "system") return url;
  for (const [name, variable] of Object.entries(VARIABLES))
    if (!query.has(name) && env[variable]) query.set(name, env[variable]);
  if (query.get("sslrootcert") === "system") {
    query.delete("sslrootcert");
    query.set("sslmode", "verify-full");
  }
  // Any server can have a certificate from a public authority, so against those the name must be checked too.
  if (query.get("sslmode") === "verify-ca" && !query.has("sslrootcert")) query.set("sslmode", "verify-full");
  if (query.get("sslmode") !== "no-verify") query.set("uselibpqcompat", "true");
  return `${base}?${query}`;
}
