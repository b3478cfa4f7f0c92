import { commandLine } from "./cli.ts";
import { startProvider } from "./provider.ts";
import { KEY } from "./proxy.ts";

export const LIVE_MODELS = {
  anthropic: "claude-opus-5-5",
  "openai-chat": "glm-5.4",
  "openai-responses": "gpt-6.3-astra",
  gemini: "gemini-4-neon",
  "bedrock-converse": "us.anthropic.claude-opus-5-5",
};

/** The command line before a scripted provider, with a dummy key. */
export async function liveRig(options) {
  const [cli, provider] = [commandLine(), await startProvider(options)];
  Object.assign(cli.env, {
    ANTHROPIC_API_KEY: KEY,
    OPENAI_API_KEY: KEY,
    GEMINI_API_KEY: KEY,
    AWS_BEARER_TOKEN_BEDROCK: KEY,
  });
  const live = (command, model, ...more) => {
    // At an upstream of the user's, Gemini is taken to speak Chat Completions. No name leads to Converse.
    const format = ["gemini", "bedrock-converse"].flatMap((name) =>
      model === LIVE_MODELS[name] ? ["--format", name] : [],
    );
    return cli.run(command, "--live", "--model", model, "--upstream", provider.url, ...format, ...more);
  };
  return { cli, provider, live };
}
