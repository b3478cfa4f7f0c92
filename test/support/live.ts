import { commandLine } from "./cli.ts";
import { startProvider } from "./provider.ts";
import { KEY } from "./proxy.ts";

export const LIVE_MODELS = {
  anthropic: "claude-opus-5-5",
  "openai-chat": "glm-5.4",
  "openai-responses": "gpt-6.3-astra",
};

/** The command line before a scripted provider, with a dummy key. */
export async function liveRig(options) {
  const [cli, provider] = [commandLine(), await startProvider(options)];
  Object.assign(cli.env, { ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY });
  const live = (command, model, ...more) =>
    cli.run(command, "--live", "--model", model, "--upstream", provider.url, ...more);
  return { cli, provider, live };
}
