import { refuse } from "../../base/errors.ts";
import type { Plan } from "../agent.ts";

export const WITHOUT_POLICY = "--without-org-policy";

/** Stops what would switch an organisation's policy off, unless the user has asked for just that. */
export function keepPolicy(plan: Partial<Plan>, { withoutOrgPolicy }: { withoutOrgPolicy?: boolean }): void {
  const lostPolicy = !withoutOrgPolicy && plan.findLostPolicy?.();
  if (lostPolicy)
    throw refuse(`${lostPolicy}; if your administrator agrees, put ${WITHOUT_POLICY} before the agent's name`);
}
