import { GENERIC_TRAITS, type Traits } from "../core/traits.ts";
import { claudeTraits } from "./claude/traits.ts";
import { codexTraits } from "./codex/traits.ts";
import { copilotTraits } from "./copilot/traits.ts";
import { opencodeTraits } from "./opencode/traits.ts";

/** Where a request shows the signs of several, the first counts. The library loads this, so it imports only traits. */
export const TRAITS: Traits[] = [claudeTraits, codexTraits, opencodeTraits, copilotTraits, GENERIC_TRAITS];
