import { LRUCache } from "lru-cache";
import type { Config } from "../../base/config/schema.ts";
import { HttpError } from "../../base/errors.ts";
import { stableStringify } from "../../base/json.ts";
import type { Traits } from "../../core/traits.ts";
import { CLOUDS } from "../../formats/providers/clouds.ts";
import { hasAwsApiKey, hasKeyOfNoKnownIssuer } from "../../formats/providers/credentials.ts";
import { AwsAccount } from "../aws/account.ts";
import { createSigner } from "../aws/sign.ts";
import { forSideWork, pickAwsVariables, type Variables } from "../aws/variables.ts";
import type { ClientRequest, RelayContext } from "../relay/context.ts";
import { readSigns } from "../relay/identify.ts";
import { matchRoute } from "../relay/route.ts";
import { isIssued } from "./signing-secret.ts";

/** What the proxy of `run` or `install` knows of its agent's AWS identity. */
export interface AgentOnAws {
  /** Makes the secrets in the agent's base URLs. */
  key: string;
  /** The variables of one of the agent's sessions. Undefined where the agent is no longer connected. */
  variablesOf(session: string): Variables | undefined;
  /** Set where the agent's hooks report them. */
  onVariables?(session: string, variables: Variables): void;
}

/** To sign lends the user's AWS rights to a caller. This decides who gets them, and for what. */
export class AwsLender {
  readonly #agent?: AgentOnAws;
  readonly #config: () => Config;
  readonly #traits: Traits[];
  readonly #accounts = new LRUCache<string, AwsAccount>({
    max: 50,
    memoMethod: (variables) => new AwsAccount(JSON.parse(variables)),
  });

  constructor({ agent, config, traits }: { agent?: AgentOnAws; config(): Config; traits: Traits[] }) {
    this.#agent = agent;
    this.#config = config;
    this.#traits = traits;
  }

  /** `tenant` is set where the request has a tenant's own token. */
  lendTo(request: ClientRequest, tenant?: string): Pick<RelayContext, "awsRegion" | "signer"> {
    const { cloud, secret, via, path, model = "" } = matchRoute(request);
    const signing = cloud && CLOUDS[cloud].signing;
    if (!cloud || !signing) return {};
    const { headers, method } = request;
    const { label = "", isKind } = readSigns(this.#traits, headers);
    const ofAgent = this.#agent?.variablesOf(label);
    if (secret && !(this.#agent && ofAgent && isIssued(this.#agent.key, secret, { cloud, via })))
      throw new HttpError(403, "this proxy has not issued that secret for this upstream, so it signs nothing");

    const variables = ofAgent && (isKind("main") ? ofAgent : forSideWork(ofAgent, model));
    const awsRegion = variables && (() => this.#accountOf(variables).region());
    const isAllowed = secret || (tenant && !via && this.#config().tenants[tenant]?.may_sign);
    // An agent is given a secret only where it has no key for the cloud. A tenant's key of any form may be one.
    const hasKey = hasAwsApiKey(headers) || (!secret && hasKeyOfNoKnownIssuer(headers));
    if (!isAllowed || hasKey) return { awsRegion };
    // Claude Code asks for Bedrock's lists too, and does without them after this status.
    if (method !== "POST" || !signing.paths.test(path.split("?", 1)[0] ?? ""))
      throw new HttpError(404, "this proxy signs only the routes that call a model or count tokens");
    const account = this.#accountOf(secret && variables ? variables : process.env);
    return { awsRegion, signer: createSigner(account, signing.service) };
  }

  #accountOf(variables: Variables): AwsAccount {
    return this.#accounts.memo(stableStringify(pickAwsVariables(variables)));
  }
}
