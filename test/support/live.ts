import { commandLine } from "./cli.ts";
import { startProvider } from "./provider.ts";
import { KEY } from "./proxy.ts";

export const LIVE_MODELS = {
  anthropic: "claude-opus-5-5",
  "openai-chat": "glm-5.4",
  "openai-responses": "gpt-6.3-astra",
  gemini: "gemini-4-neon",
};

/** The command line before a scripted provider, with a dummy key. */
export async function liveRig(options) {
  const [cli, provider] = [commandLine(), await startProvider(options)];
  Object.assign(cli.env, { ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY, GEMINI_API_KEY: KEY });
  const live = (command, model, ...more) => {
    // At an upstream of the user's, Gemini is taken to speak Chat Completions.
    const format = model === LIVE_MODELS.gemini ? ["--format", "gemini"] : [];
    return cli.run(command, "--live", "--model", model, "--upstream", provider.url, ...format, ...more);
  };
  return { cli, provider, live };
}
