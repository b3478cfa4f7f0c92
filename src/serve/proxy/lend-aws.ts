import { LRUCache } from "lru-cache";
import type { Config } from "../../base/config/schema.ts";
import { HttpError } from "../../base/errors.ts";
import { stableStringify } from "../../base/json.ts";
import type { Traits } from "../../core/traits.ts";
import { CLOUDS } from "../../formats/providers/clouds.ts";
import { hasAwsApiKey, hasKeyOfNoKnownIssuer } from "../../formats/providers/credentials.ts";
import { AwsAccount } from "../aws/account.ts";
import { createSigner, type Signer } from "../aws/sign.ts";
import { forSideWork, pickAwsVariables, type Variables } from "../aws/variables.ts";
import { checkSigningFor } from "../relay/check-destination.ts";
import { readSigns } from "../relay/identify.ts";
import type { Route } from "../relay/route.ts";
import { type ClientRequest, overHttp, type Send, type Upstream } from "../relay/upstream.ts";
import { isSecret } from "./access.ts";
import { issueSecret } from "./signing-secret.ts";

/** What the proxy of `run` or `install` knows of its agent's AWS identity. */
export interface AgentOnAws {
  /** Makes the secrets in the agent's base URLs. */
  key: string;
  /** The variables of one of the agent's sessions. Undefined where the agent is no longer connected. */
  variablesOf(session: string, profile?: string): Variables | undefined;
  /** Set where the agent's hooks report them. */
  onVariables?(session: string, variables: Variables): void;
}

/** What a request is lent: the region of the agent that `run` or `install` has connected, and a `send` that signs. */
export type Lent = Partial<Pick<Upstream, "send" | "signs">> & { awsRegion?(): Promise<string> };

const signedBy =
  (signer: Signer): Send =>
  async (outgoing) => {
    const { url, headers, body } = outgoing;
    if (!(body instanceof Uint8Array)) return overHttp(outgoing);
    checkSigningFor(url);
    const sendSigned = async () => overHttp({ ...outgoing, headers: await signer.sign({ url, headers, body }) });
    const reply = await sendSigned();
    if (!(await signer.renewsAfter(reply))) return reply;
    reply.body.destroy();
    return sendSigned();
  };

/** To sign lends the user's AWS rights to a caller. This decides who gets them, and for what. */
export function createAwsLender(proxy: { agentOnAws?: AgentOnAws; config(): Config; traits: Traits[] }) {
  const { agentOnAws: agent, config, traits } = proxy;
  const accounts = new LRUCache<string, AwsAccount>({ max: 50, memoMethod: (key) => new AwsAccount(JSON.parse(key)) });
  const accountOf = (variables: Variables) => accounts.memo(stableStringify(pickAwsVariables(variables)));

  /** `tenant` is set where the request has a tenant's own token. */
  return ({ headers, method }: ClientRequest, route: Route, tenant?: string): Lent => {
    const { cloud, secret, via, path, model = "" } = route;
    const signing = cloud && CLOUDS[cloud].signing;
    if (!cloud || !signing) return {};
    const { label = "", isKind } = readSigns(traits, headers);
    const ofAgent = agent?.variablesOf(label, route.agent);
    if (secret && !(agent && ofAgent && isSecret(secret, issueSecret(agent.key, { cloud, via }))))
      throw new HttpError(403, "this proxy has not issued that secret for this upstream, so it signs nothing");

    const variables = ofAgent && (isKind("main") ? ofAgent : forSideWork(ofAgent, model));
    const awsRegion = variables && (() => accountOf(variables).region());
    const isAllowed = secret || (tenant && !via && config().tenants[tenant]?.may_sign);
    // An agent is given a secret only where it has no key for the cloud. A tenant's key of any form may be one.
    const hasKey = hasAwsApiKey(headers) || (!secret && hasKeyOfNoKnownIssuer(headers));
    if (!isAllowed || hasKey) return { awsRegion };
    // Claude Code asks for Bedrock's lists too, and does without them after this status.
    if (method !== "POST" || !signing.paths.test(path.split("?", 1)[0] ?? ""))
      throw new HttpError(404, "this proxy signs only the routes that call a model or count tokens");
    const account = accountOf(secret && variables ? variables : process.env);
    return { awsRegion, send: signedBy(createSigner(account, signing.service)), signs: true };
  };
}
