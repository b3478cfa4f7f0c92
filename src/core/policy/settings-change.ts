import type { Config } from "../../base/config/schema.ts";
import { makeCut } from "./make-cut.ts";
import { applySettings, type RequestState } from "./request-state.ts";
import type { CutReason } from "./timing.ts";
import { restoreSettings } from "./view-settings.ts";

/**
 * Whether the settings that changed since the last request matter to this session. A threshold for another model, or a
 * policy for a tool that it never used, does not. To find out, the history is cut under the old and the new settings.
 */
export function settingsChangeView(state: RequestState): boolean {
  const { config, cut, record, transcript } = state;
  const former = restoreSettings(record, state);
  if (!former) return true;
  if (cut?.compaction && former.compression.enabled && !config.compression.enabled) return true;
  if (cut?.edits.length && former.eviction.enabled && !config.eviction.enabled) return true;

  const times = transcript.messages.map(() => record.at);
  const cutUnder = (settings: Config, reason: CutReason) =>
    makeCut({ ...state, ...applySettings({ ...state, config: settings }), cut: undefined }, { reason, times }).made?.cut
      .id;
  // A summary that the user asked for may be one that an ordinary cut would not write, so that is compared too.
  const reasons: CutReason[] = cut?.compaction ? ["settings", "compress"] : ["settings"];
  return reasons.some((reason) => cutUnder(former, reason) !== cutUnder(config, reason));
}
