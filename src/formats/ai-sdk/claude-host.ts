import { asObject, type JsonObject, omit } from "../../base/json.ts";
import { CACHE_POINT } from "../bedrock-converse/cache-points.ts";

// The provider for Bedrock's Converse has options of its own for Claude's cache marks and thinking. All others read Anthropic's.

export const readProviderOptions = (value: unknown, provider: string): JsonObject =>
  asObject(asObject(asObject(value).providerOptions)[provider]);

/** `markKeys` are the names that a mark may have, the usual one first. */
function describeHost(provider: string, markKeys: [string, ...string[]], thinkingKey: string) {
  const withOptions = (holder: JsonObject, options: JsonObject): JsonObject => ({
    ...holder,
    providerOptions: { ...asObject(holder.providerOptions), [provider]: options },
  });
  const withOption = (holder: JsonObject, key: string, value: unknown) =>
    withOptions(holder, { ...readProviderOptions(holder, provider), [key]: value });
  const readMark = (value: unknown) => markKeys.map((key) => readProviderOptions(value, provider)[key]).find(Boolean);
  return {
    readMark,
    withMark: (holder: JsonObject, mark: unknown) => withOption(holder, markKeys[0], mark),
    withoutMark: (holder: JsonObject) =>
      readMark(holder) ? withOptions(holder, omit(readProviderOptions(holder, provider), markKeys)) : holder,
    hasManualThinking: (request: JsonObject) =>
      asObject(readProviderOptions(request, provider)[thinkingKey]).type === "enabled",
    withThinkingOff: (request: JsonObject) => withOption(request, thinkingKey, { type: "disabled" }),
  };
}

export interface ClaudeHost extends ReturnType<typeof describeHost> {
  /** It takes no mark on a tool, and refuses one after some files. */
  isConverse?: boolean;
  /** What a new mark starts as, where that is not Anthropic's usual one. */
  newMark?: JsonObject;
}

const ANTHROPIC: ClaudeHost = describeHost("anthropic", ["cacheControl", "cache_control"], "thinking");
const CONVERSE: ClaudeHost = {
  ...describeHost("bedrock", ["cachePoint"], "reasoningConfig"),
  isConverse: true,
  newMark: CACHE_POINT.cachePoint,
};

export const claudeHostOf = ({ provider }: JsonObject): ClaudeHost =>
  provider === "amazon-bedrock" ? CONVERSE : ANTHROPIC;
