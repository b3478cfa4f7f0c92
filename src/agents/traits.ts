import { GENERIC_TRAITS, type Traits } from "../core/traits.ts";
import { combineHabits } from "../core/transcript/conventions.ts";
import { claudeTraits } from "./claude/traits.ts";
import { clineTraits } from "./cline/traits.ts";
import { codexTraits } from "./codex/traits.ts";
import { copilotTraits } from "./copilot/traits.ts";
import { geminiTraits } from "./gemini/traits.ts";
import { hermesTraits } from "./hermes/traits.ts";
import { openclawTraits } from "./openclaw/traits.ts";
import { opencodeTraits } from "./opencode/traits.ts";
import { sweAgentTraits } from "./swe-agent/traits.ts";

/** Where a request shows the signs of several, the first counts. The library loads this, so it imports only traits. */
export const TRAITS: Traits[] = [
  claudeTraits,
  codexTraits,
  opencodeTraits,
  copilotTraits,
  geminiTraits,
  hermesTraits,
  openclawTraits,
  sweAgentTraits,
  clineTraits,
  GENERIC_TRAITS,
];

export const CONVENTIONS = combineHabits(TRAITS);
