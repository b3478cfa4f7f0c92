import type { Installable } from "../index.ts";
import type { Installation } from "../service/installation.ts";
import type { Plan } from "./carry-out.ts";
import { type Change, isSameFile } from "./file-changes.ts";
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
  const others = Object.entries(installation.agents).filter(([id]) => !ids.includes(id));
  // A file that the user has since linked to another profile's is that one's now, and its hooks are the same.
  const isShared = ({ file }: Change) =>
    others.some(([, { files }]) => files.some((one) => isSameFile(one.file, file)));
  const changes = ids.flatMap((id) => installation.agents[id]?.files ?? []);
  const redo = new RedoChanges(changes.filter((change) => !isShared(change)));
  const namesUs = (text = "") => text.includes(installation.programs) || /127\.0\.0\.1:\d+\/installed\//.test(text);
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
