import type * as z from "zod";
import type { Config } from "../../base/config/schema.ts";
import { hashText } from "../transcript/hash.ts";
import type { Ancestor, RequestRecord } from "./record.ts";
import type { assignmentSchema, controlsSchema } from "./stored-schemas.ts";
import type { ViewSettings } from "./view-settings.ts";

/** What the user has asked of one session. This shape is stored. */
export type Controls = z.infer<typeof controlsSchema>;

/** The group that a session drew under the setting `compare`. This shape is stored. */
export type Assignment = z.infer<typeof assignmentSchema>;

/**
 * - `cut`: the usual work.
 * - `watch`: the cuts are made and stored as usual, but the request goes out as it came.
 * - `off`: the user has turned this session off. Its originals are restored, and only a limit forces a cut.
 * - `bypass`: the settings turn leantail off. The request goes out as it came, and nothing is stored.
 */
export type Mode = "cut" | "watch" | "off" | "bypass";

/** `before` is the record of the request that this one continues. */
export function chooseMode(
  config: Config,
  { controls, compared }: { controls?: Controls; compared?: Assignment },
  before: RequestRecord | undefined,
): Mode {
  if ((config.mode === "cut" && compared?.group !== "watch") || controls?.mode === "cut")
    return controls?.mode ?? "cut";
  // Once the provider has seen an edited prompt, the client's own bytes may no longer be valid.
  const edited = before?.cut || before?.offer?.prefix !== undefined || (before?.bound && before.staleThinking.length);
  if (edited && !before?.watched) return controls?.mode ?? "cut";
  return config.mode === "off" ? "bypass" : "watch";
}

export const sendsAsItCame = (mode: Mode): boolean => mode === "watch" || mode === "bypass";

/** A hash of the controls that shape a view. Undefined where there are none. */
export function hashControls(mode: Mode, controls: Controls | undefined): string | undefined {
  const pins = controls?.pins.map(({ what, hashes }) => [what, hashes]) ?? [];
  const handed = controls?.handover ? [controls.handover.at] : [];
  if (mode !== "off" && !pins.length && !handed.length) return undefined;
  return hashText(JSON.stringify([mode === "off", pins, ...handed]));
}

/** A watched request as the provider really saw it: without the cut that was only imagined for it. */
export function withoutImaginedCut({ index, record }: Ancestor, settings: ViewSettings): Ancestor {
  const real = { cut: undefined, summarised: undefined, controls: undefined, rent: 0, stuck: false, staleThinking: [] };
  return { index, record: { ...record, ...settings, ...real }, contested: false };
}
