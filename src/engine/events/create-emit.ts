import { errorMessage } from "../../base/errors.ts";
import type { Emit, LeantailEvent } from "./events.ts";
import { tellOpenTelemetry } from "./open-telemetry.ts";

export type Listener = (event: LeantailEvent) => unknown;

/** Gives each event to OpenTelemetry and to the listener. One that throws or rejects only causes a warning. */
export function createEmit(listener: Listener | undefined, warn: (message: string) => void): Emit {
  async function tell(one: Listener, event: LeantailEvent) {
    try {
      await one(event);
    } catch (error) {
      warn(`a listener for leantail's events failed: ${errorMessage(error)}`);
    }
  }
  const listeners = listener ? [tellOpenTelemetry, listener] : [tellOpenTelemetry];
  return (event) => {
    // The app's handler of warnings may throw too, and then nobody is left to tell.
    for (const one of listeners) tell(one, event).catch(() => {});
  };
}
