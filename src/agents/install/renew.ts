import { devNull, homedir } from "node:os";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { errorMessage } from "../../base/errors.ts";
import { findNode, programsFolder, verbIn } from "../hooks/hook-command.ts";
import { findAgent } from "../index.ts";
import { describeSetUp, isOutdated, readInstallation } from "../service/installation.ts";
import { toServiceRoot, withServiceRoot } from "../service/service-urls.ts";
import { carryOut, type Plan } from "./carry-out.ts";
import { type Change, holds, inFile, type Wanted, wantedOf } from "./file-changes.ts";
import type { JsonEdit } from "./json-edits.ts";
import { readersOf } from "./plan-install.ts";
import { planRoutes } from "./plan-routes.ts";
import { RedoChanges } from "./redo-changes.ts";

// After an upgrade of leantail or of Node, what an install wrote is brought up to date. Nobody is asked, and the user's
// shell is not at hand. So only what is still leantail's own is rewritten, each upstream stays, and nothing is added.

/** Returns a line for each profile that had to stay as it is. */
export async function renew(): Promise<string[]> {
  const installation = readInstallation();
  // Another copy of leantail may have been installed since.
  if (installation?.programs !== programsFolder() || !isOutdated(installation)) return [];
  const faults: string[] = [];
  for (const id of Object.keys(installation.agents)) {
    try {
      await carryOut(planRenewal(id), () => planRenewal(id));
    } catch (error) {
      faults.push(`the files of ${id} were not brought up to date: ${errorMessage(error)}`);
    }
  }
  return faults;
}

function planRenewal(id: string): Plan {
  const known = readInstallation<Change>();
  const [earlier, recipe] = [known?.agents[id], findAgent(id)?.recipe];
  if (!known || !earlier || !recipe) throw new Error("it is no longer installed");
  const service = { ...known, node: findNode() };
  const redo = new RedoChanges(earlier.files);
  const { files: planned } = recipe.plan({
    // With no PATH, a recipe cannot start its agent.
    env: { PATH: devNull, LEANTAIL_SYSTEM_ROOT: process.env.LEANTAIL_SYSTEM_ROOT, ...earlier.env },
    home: homedir(),
    ...readersOf((file) => redo.read(file)),
    ...planRoutes({ agent: id, service, earlier }),
  });
  const files = [...new Set(earlier.files.map(({ file }) => file))].flatMap((file) => {
    const made = redo.changesTo(file).map(wantedOf);
    const latest = planned.find((one) => resolve(one.file) === file);
    const isHeld = (wanted: Wanted) => inFile(file, () => holds(redo.found(file), wanted));
    const wanted = renewWanted(made, { latest, isHeld, root: toServiceRoot(service, id) });
    return wanted ? redo.make(wanted) : redo.keep(file);
  });
  const profile = { ...earlier, writtenFor: describeSetUp(service), files };
  const installation = { ...service, agents: { ...known.agents, [id]: profile } };
  return { known, installation, writes: redo.listWrites(), undone: redo.undone, notes: [] };
}

const editsOf = (wanted: Wanted | undefined): JsonEdit[] =>
  !wanted || "content" in wanted ? [] : "json" in wanted ? wanted.json : "toml" in wanted ? wanted.toml : wanted.yaml;

/** The same file with other edits, which must be of its kind. */
const withEdits = (wanted: Wanted, edits: JsonEdit[]) =>
  ({ ...wanted, ["json" in wanted ? "json" : "toml" in wanted ? "toml" : "yaml"]: edits }) as Wanted;

/** What a file still holds of `made`, as this version writes it. Undefined where there is nothing to rewrite. */
function renewWanted(
  made: Wanted[],
  { latest, isHeld, root }: { latest: Wanted | undefined; isHeld(wanted: Wanted): boolean; root: string },
): Wanted | undefined {
  const [first] = made;
  if (!first || "content" in first) return made.some(isHeld) ? (latest ?? made.find(isHeld)) : undefined;
  const held = made.flatMap(editsOf).filter((edit) => isHeld(withEdits(first, [edit])));
  const renewed = held.map((edit) => {
    const verb = verbIn(edit.value);
    const isSameHook = (one: JsonEdit) => verbIn(one.value) === verb && isDeepStrictEqual(one.path, edit.path);
    const { value } = (verb && editsOf(latest).find(isSameHook)) || withServiceRoot(edit, root);
    return { ...edit, value };
  });
  if (!held.length || (made.length === 1 && isDeepStrictEqual(renewed, held))) return undefined;
  return withEdits(first, [...new Map(renewed.map((edit) => [JSON.stringify(edit), edit])).values()]);
}
