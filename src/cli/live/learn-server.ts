import { isClosedModel } from "../../base/config/model-terms.ts";
import type { Config } from "../../base/config/schema.ts";
import { withServed } from "../../base/config/with-windows.ts";
import { send } from "../../base/http.ts";
import { isNearby } from "../../base/network/is-nearby.ts";
import { wireCodecFor } from "../../formats/index.ts";
import { askServer } from "../../formats/providers/ask-server.ts";
import type { Target } from "./choose-target.ts";

/** The settings with what a server nearby says of its model, as the proxy would learn it. */
export async function learnServer(config: Config, { model, format, url, key }: Target): Promise<Config> {
  if (!isNearby(url) || isClosedModel(model)) return config;
  const served = await askServer(url, model, async (to, question) => {
    const headers = { ...question.headers, ...wireCodecFor(format).composer.headers(key) };
    const { statusCode: status, body } = await send(to, { ...question, headers });
    return { status, body };
  }).catch(() => ({}));
  return withServed(config, model, { ...served, isNearby: true });
}
