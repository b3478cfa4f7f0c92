import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { errorMessage, HttpError } from "../../base/errors.ts";
import { callersNetwork } from "../../base/network/network.ts";
import { redact } from "../../base/redact.ts";
import { oneLine } from "../../base/text.ts";
import type { Identity } from "./identity-worker.ts";
import { type Variables, withAwsVariables } from "./variables.ts";

/** A helper program may wait for the user to sign in. */
const ANSWER_MS = 120_000;
const RENEW_BEFORE_MS = 300_000;

async function lookUp<Part extends keyof Identity>(part: Part, variables: Variables): Promise<Identity[Part]> {
  const env = withAwsVariables(variables);
  // AWS's libraries print warnings, and the screen may be an agent's.
  const options = { workerData: { part, network: callersNetwork() }, env, stdout: true, stderr: true };
  const worker = new Worker(new URL("./aws-identity.js", import.meta.url), options);
  try {
    const answer = once(worker, "message", { signal: AbortSignal.timeout(ANSWER_MS) });
    worker.unref();
    return (await answer)[0];
  } catch (error) {
    const why = oneLine(redact(errorMessage(error)), 300);
    // After a 401 or a 403, Claude Code would try again for minutes before it showed this.
    throw new HttpError(400, `cannot find your AWS ${part} (${why}); sign in to AWS, and try again`);
  } finally {
    void worker.terminate();
  }
}

/** Who a caller is on AWS, as AWS's own chain finds it from these variables. It is looked up once needed, and kept in memory. */
export class AwsAccount {
  readonly #variables: Variables;
  #region?: string;
  #credentials?: Promise<Identity["credentials"]>;

  constructor(variables: Variables) {
    this.#variables = variables;
  }

  async region(): Promise<string> {
    const { AWS_REGION, AWS_DEFAULT_REGION } = this.#variables;
    this.#region ||= AWS_REGION || AWS_DEFAULT_REGION || (await lookUp("region", this.#variables));
    const region = this.#region;
    // It becomes part of a host's name.
    if (!/^[a-z\d-]+$/.test(region)) throw new HttpError(400, `${JSON.stringify(region)} is not an AWS region`);
    return region;
  }

  async credentials(): Promise<Identity["credentials"]> {
    const asked = this.#credentials;
    const held = await asked?.catch(() => undefined);
    if (held && (held.expiresAt ?? Infinity) - Date.now() > RENEW_BEFORE_MS) return held;
    // Requests that come together share one look-up.
    if (!this.#credentials || this.#credentials === asked) this.#credentials = lookUp("credentials", this.#variables);
    return this.#credentials;
  }

  /** After AWS has refused the credentials: looks them up again, and gives whether there are others by now. */
  async renew(): Promise<boolean> {
    const refused = await this.credentials();
    this.#credentials = undefined;
    return JSON.stringify(await this.credentials()) !== JSON.stringify(refused);
  }
}
