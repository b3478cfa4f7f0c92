import type { Installable } from "../index.ts";
import type { Installation } from "../service/installation.ts";
import type { Plan } from "./carry-out.ts";
import type { Change } from "./file-changes.ts";
import { findProfile, pickVariables, profilesOf } from "./profiles.ts";
import type { Place } from "./recipe.ts";
import { RedoChanges } from "./redo-changes.ts";

/** Without an agent, every profile. With one, the profile in use here, or all of its own if the shell names none of them. */
export function chooseProfiles(installation: Installation | undefined, agent: Installable | undefined, where: Place) {
  if (!agent) return Object.keys(installation?.agents ?? {});
  const here = findProfile(installation, agent, where);
  if (here) return [here];
  return Object.keys(pickVariables(agent, where)).length ? [] : profilesOf(installation, agent);
}

export function planUninstall(installation: Installation<Change>, agent: Installable | undefined, where: Place): Plan {
  const ids = chooseProfiles(installation, agent, where);
  const redo = new RedoChanges(ids.flatMap((id) => installation.agents[id]?.files ?? []));
  const namesUs = (text = "") => text.includes(installation.programs) || /127\.0\.0\.1:\d+\/installed\//.test(text);
  const others = Object.entries(installation.agents).filter(([id]) => !ids.includes(id));
  return {
    known: installation,
    installation: { ...installation, agents: Object.fromEntries(others) },
    writes: redo.listWrites(),
    undone: redo.undone,
    notes: redo.files.flatMap(({ file, after }) =>
      namesUs(after)
        ? `${file} still names leantail, in something that you changed or added. Take that out by hand.`
        : [],
    ),
  };
}
