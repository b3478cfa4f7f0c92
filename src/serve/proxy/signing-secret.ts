import { createHmac } from "node:crypto";
import type { CloudName } from "../../formats/providers/clouds.ts";

/** What a secret is good for: one cloud, and the agent's own base URL of that name, or else the cloud's upstream. */
interface Scope {
  cloud: CloudName;
  via?: string;
}

export const issueSecret = (key: string, { cloud, via = "" }: Scope) =>
  createHmac("sha256", key).update(`sign ${cloud} ${via}`).digest("hex").slice(0, 32);

/** The part of an agent's base URL that names its cloud, if it is on one, with a secret if the proxy is to sign. */
export function toCloudPath(
  cloud: { name: CloudName; signs: boolean } | undefined,
  { via, key }: { via?: string; key: string },
): string {
  if (!cloud) return "";
  return `/cloud/${cloud.name}${cloud.signs ? `/sign/${issueSecret(key, { cloud: cloud.name, via })}` : ""}`;
}

export const hasSecret = (baseUrl: string): boolean => /\/cloud\/[\w-]+\/sign\//.test(baseUrl);
