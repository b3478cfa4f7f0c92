import picomatch from "picomatch";
import type { Config, ToolPolicy } from "../../base/config/schema.ts";
import { oncePerObject } from "../../base/once-per-value.ts";
import type { ToolCall } from "../transcript/transcript.ts";

/** The model asked for recalled text, and would only ask again if it went as soon as other results. */
const RECALLED_AGE_TURNS = 20;

const resolvedUnder = oncePerObject((_config: Config) => ({
  usual: new Map<string, ToolPolicy>(),
  recalls: new Map<string, ToolPolicy>(),
}));

/** From weakest to strongest: the general settings, the built-in exceptions, globs from short to long, the exact name. */
export function toolPolicy(call: ToolCall | undefined, config: Config): ToolPolicy {
  const tool = call?.part.tool ?? "";
  const known = resolvedUnder(config)[call?.isRecall ? "recalls" : "usual"];
  if (!known.has(tool)) known.set(tool, resolve(tool, call, config.eviction));
  return known.get(tool) as ToolPolicy;
}

function resolve(
  tool: string,
  call: ToolCall | undefined,
  { min_tokens, min_age_turns, keep_files_turns, keep_errors_turns, tools }: Config["eviction"],
): ToolPolicy {
  const policy: ToolPolicy = {
    evict: !call?.kind,
    min_tokens,
    min_age_turns: call?.isRecall ? Math.max(min_age_turns, RECALLED_AGE_TURNS) : min_age_turns,
    keep_files_turns,
    keep_errors_turns,
  };
  const strength = (pattern: string) => (pattern === tool ? Number.MAX_SAFE_INTEGER : pattern.length);
  const rules = Object.entries(tools)
    .filter(([pattern]) => pattern === tool || picomatch.isMatch(tool, pattern, { bash: true, dot: true }))
    .sort(([a], [b]) => strength(a) - strength(b));
  for (const [, rule] of rules) {
    const own = { ...rule, keep_files_turns: rule.keep_files_turns ?? rule.min_age_turns };
    Object.assign(policy, Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined)));
  }
  return policy;
}
