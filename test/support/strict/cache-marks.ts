import { refuseIf } from "./refusal.ts";

/** Anthropic's rules, for a prompt's blocks in their order. */
export function checkCacheControl(blocks) {
  const marked = blocks.filter((one) => one.cache_control);
  refuseIf(marked.length > 4, "A maximum of 4 blocks with cache_control may be provided");
  refuseIf(
    marked.some(({ type = "", text, defer_loading }) => type.endsWith("thinking") || text === "" || defer_loading),
    "cache_control cannot be set for thinking, empty text or a deferred tool",
  );
  refuseIf(
    /5m.*1h/.test(marked.map(({ cache_control }) => cache_control.ttl ?? "5m").join()),
    "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block",
  );
}

/** OpenAI has explicit breakpoints from GPT-5.6 on, and only on what it is given as input. */
export function checkBreakpoints({ model }, parts) {
  const marked = parts.filter((part) => part.prompt_cache_breakpoint);
  refuseIf(
    marked.some(({ type }) => type === "output_text" || /^gpt-(4|5(?!\.[6-9]))/.test(model)),
    "Unknown parameter: 'prompt_cache_breakpoint'",
  );
}
