import { resolve } from "node:path";
import { type Network, readNetwork } from "../../base/network/network.ts";
import type { Env } from "../agent.ts";

export function readClaudeNetwork(env: Env, cwd: string): Network {
  const usual = readNetwork(env, cwd);
  const {
    CLAUDE_CODE_CLIENT_CERT: cert,
    CLAUDE_CODE_CLIENT_KEY: key,
    CLAUDE_CODE_CLIENT_KEY_PASSPHRASE: passphrase,
  } = env;
  return {
    ...usual,
    // It takes HTTPS_PROXY for plain HTTP too.
    allProxy: usual.httpsProxy ?? usual.allProxy,
    client: cert ? { cert: resolve(cwd, cert), key: resolve(cwd, key || cert), passphrase } : undefined,
  };
}
