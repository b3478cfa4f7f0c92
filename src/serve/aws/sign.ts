import type { AwsAccount } from "./account.ts";

type HeaderValues = Record<string, string | undefined>;

/** Signs the requests of one caller for one of AWS's services. */
export interface Signer {
  /** The headers to send. */
  sign(request: { url: URL; headers: HeaderValues; body: Uint8Array }): Promise<HeaderValues>;
  /** Whether a reply refuses the credentials, and there are others to try. */
  renewsAfter(reply: { status: number; headers: Headers }): Promise<boolean>;
}

/** Told to skip signing, Claude Code sends whatever key it has for Anthropic, which is not meant for AWS. */
const OWN_CREDENTIALS = /^(authorization|x-api-key|x-amz-.*)$/;
/** A server on the way may change other headers. */
const SIGNED = /^(content-type|anthropic-.*|x-amzn-bedrock-.*)$/;
const REGION_IN_HOST = /\.([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?(?:amazonaws\.com|api\.aws)$/;

export const regionOfHost = ({ hostname }: URL): string | undefined => REGION_IN_HOST.exec(hostname)?.[1];

export function createSigner(account: AwsAccount, service: string): Signer {
  return {
    async sign({ url, headers, body }) {
      const [{ AwsV4Signer }, credentials, region] = await Promise.all([
        import("aws4fetch"),
        account.credentials(),
        regionOfHost(url) ?? account.region(),
      ]);
      const kept = Object.entries(headers).flatMap(([name, value]): [string, string][] =>
        value === undefined || OWN_CREDENTIALS.test(name) ? [] : [[name, value]],
      );
      const request = { method: "POST", url: url.href, headers: kept.filter(([name]) => SIGNED.test(name)), body };
      const signed = await new AwsV4Signer({ ...request, ...credentials, service, region, allHeaders: true }).sign();
      return Object.fromEntries([...kept, ...signed.headers]);
    },
    async renewsAfter({ status, headers }) {
      const lacksRights = headers.get("x-amzn-errortype")?.startsWith("AccessDenied");
      return (status === 401 || (status === 403 && !lacksRights)) && account.renew();
    },
  };
}
