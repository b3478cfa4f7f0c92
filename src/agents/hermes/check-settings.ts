import { join } from "node:path";
import { parse } from "yaml";
import { asObject, asString, type JsonObject } from "../../base/json.ts";
import { readSettings, type Warning, type Where } from "../agent.ts";
import { isLeantail } from "../run/find-gateway.ts";
import { hermesFolders } from "./hermes-folders.ts";

/** Where `leantail serve` listens by default. It may not be running now. */
const USUAL_PROXY = /^http:\/\/(127\.0\.0\.1|localhost):8787\b/;

async function findFault({ model, compression, context }: JsonObject): Promise<Warning | undefined> {
  const url = asString(asObject(model).base_url);
  const isProxied = USUAL_PROXY.test(url) || (URL.canParse(url) && (await isLeantail(url)));
  const compresses = asObject(compression).enabled !== false;
  if (asObject(context).engine !== "leantail")
    return isProxied && compresses
      ? [
          "its own compressor is still on, and throws leantail's view away",
          'set compression.enabled to false there, or use "leantail install hermes"',
        ]
      : undefined;
  if (isProxied)
    return ["it has the plug-in and the proxy, so each call is cut twice", "set model.base_url back to your provider"];
  return compresses ? undefined : ["compression.enabled is false, so the plug-in only evicts", "set it to true"];
}

/** What each of Hermes's profiles has set that works against leantail. */
export async function checkSettings(where: Where): Promise<Warning[]> {
  const warnings: Warning[] = [];
  for (const file of hermesFolders(where).map((folder) => join(folder, "config.yaml"))) {
    // The parser's message would quote the file, which may hold a key.
    const unreadable = () => ["it is not valid YAML", "mend the file"];
    const [detail, fix] = (await (async () => findFault(readSettings(file, parse)))().catch(unreadable)) ?? [];
    if (detail && fix) warnings.push([`${file}: ${detail}`, fix]);
  }
  return warnings;
}
