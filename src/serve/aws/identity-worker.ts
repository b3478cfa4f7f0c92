import { parentPort, workerData } from "node:worker_threads";
import { type Network, withNetwork } from "../../base/network/network.ts";

// AWS's libraries read `process.env`, and read each file only once. So every look-up has a thread of its own, which has
// the caller's variables, and takes the libraries' memory with it when it ends.

const LOOK_UPS = {
  async region(): Promise<string> {
    const { loadConfig, NODE_REGION_CONFIG_OPTIONS, NODE_REGION_CONFIG_FILE_OPTIONS } = await import(
      "@smithy/core/config"
    );
    // The default is Claude Code's.
    return loadConfig({ ...NODE_REGION_CONFIG_OPTIONS, default: "us-east-1" }, NODE_REGION_CONFIG_FILE_OPTIONS)();
  },

  async credentials() {
    const [{ defaultProvider }, { FetchHttpHandler }, { ByNetwork }, undici] = await Promise.all([
      import("@aws-sdk/credential-provider-node"),
      import("@smithy/fetch-http-handler"),
      import("../../base/network/dispatcher.ts"),
      import("undici"),
    ]);
    // AWS's own client does not honour HTTPS_PROXY when it signs in or assumes a role.
    undici.install();
    undici.setGlobalDispatcher(new ByNetwork());
    const provide = defaultProvider({ clientConfig: { requestHandler: new FetchHttpHandler() } });
    const { accessKeyId, secretAccessKey, sessionToken, expiration } = await provide();
    return { accessKeyId, secretAccessKey, sessionToken, expiresAt: expiration?.getTime() };
  },
};

export type Identity = { [Part in keyof typeof LOOK_UPS]: Awaited<ReturnType<(typeof LOOK_UPS)[Part]>> };

const { part, network }: { part: keyof Identity; network?: Network } = workerData;
parentPort?.postMessage(await withNetwork<unknown>(network, LOOK_UPS[part]));
