import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { basename, resolve } from "node:path";
import jsonc from "jsonc-parser";
import { defaultStore } from "../../base/config/home.ts";
import { refuse } from "../../base/errors.ts";
import { asObject } from "../../base/json.ts";
import { isFile } from "../../store/open-store.ts";
import { findNode, programsFolder } from "../hooks/hook-command.ts";
import { AGENTS, type Installable } from "../index.ts";
import { agentOf, describeSetUp, type Installation, readInstallation } from "../service/installation.ts";
import type { Plan } from "./carry-out.ts";
import { type Change, holds, inFile, isSameFile, type Text } from "./file-changes.ts";
import { planRoutes } from "./plan-routes.ts";
import { describeProfile, findProfile, newProfile, pickVariables, profileAt } from "./profiles.ts";
import type { Place, Setting } from "./recipe.ts";
import { RedoChanges } from "./redo-changes.ts";
import { tryParseToml } from "./toml-edits.ts";

export interface InstallOptions extends Place {
  agent: Installable;
  upstream?: string;
  port?: number;
}

/** Below the ports that the system hands out, so that none of those can take it while the service is down. */
const PORTS = { least: 20_000, most: 30_000 };

export async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, "127.0.0.1");
  const free = await once(server, "listening").then(Boolean, () => false);
  await once(server.close(), "close");
  return free;
}

async function choosePort(known: Installation | undefined, asked: number | undefined): Promise<number> {
  if (asked === undefined || asked === known?.port) {
    const port = known?.port ?? randomInt(PORTS.least, PORTS.most);
    return known || (await isFree(port)) ? port : choosePort(known, asked);
  }
  if (Object.keys(known?.agents ?? {}).length)
    throw refuse(`the agents that are installed use port ${known?.port}; run "leantail uninstall" first`);
  if (!(await isFree(asked))) throw refuse(`port ${asked} is in use`);
  return asked;
}

export const readersOf = (read: (file: string) => Text): Pick<Setting, "read" | "readSettings"> => ({
  read,
  readSettings: (file) =>
    asObject((file.endsWith(".toml") ? tryParseToml : jsonc.parse)(read(file)?.trimStart() ?? "")),
});

export async function planInstall({ agent, upstream, port, env, home }: InstallOptions): Promise<Plan> {
  const [{ recipe }, where] = [AGENTS[agent], { env, home }];
  if (upstream && !recipe.fixesBaseUrl)
    throw refuse(`${agent} takes no --upstream; set the base URL in its own settings, and leantail follows that`);
  const known = readInstallation<Change>();
  const id = findProfile(known, agent, where) ?? newProfile(known, agent);
  const earlier = known?.agents[id];
  const service = {
    port: await choosePort(known, port),
    secret: known?.secret ?? randomBytes(32).toString("hex"),
    node: findNode(),
    programs: programsFolder(),
    store: isFile(defaultStore()) ? resolve(defaultStore()) : undefined,
  };
  const ofOthers = Object.entries(known?.agents ?? {}).flatMap(([owner, { files }]) =>
    owner === id ? [] : files.map((change) => ({ owner, change })),
  );
  const redo = new RedoChanges(earlier?.files ?? []);
  /** A new profile is often a copy of an installed one, and then has that one's changes in it. */
  function read(file: string): Text {
    const isCopyOf = ({ owner, change }: (typeof ofOthers)[number]) =>
      agentOf(owner) === agent &&
      basename(change.file) === basename(file) &&
      !isSameFile(change.file, file) &&
      inFile(file, () => holds(redo.found(file), change));
    const copied = redo.changesTo(file).length ? undefined : ofOthers.find(isCopyOf);
    if (copied)
      redo.add({ ...copied.change, file: resolve(file), folder: copied.change.folder && resolve(file, "..") });
    return redo.read(file);
  }
  const { routes, notes, ...urls } = planRoutes({ agent: id, service, earlier, upstream });
  const wanted = recipe.plan({ ...where, ...readersOf(read), ...urls });

  const files = wanted.files.map((one) => {
    const { owner } = ofOthers.find(({ change }) => isSameFile(change.file, one.file)) ?? {};
    if (known && owner)
      throw refuse(`${one.file} is also a file of ${describeProfile(known, owner)}, which is installed already`);
    read(one.file);
    return redo.make(one);
  });
  const profile = {
    env: pickVariables(agent, where),
    profile: profileAt(agent, where),
    writtenFor: describeSetUp(service),
    ...routes,
    windows: wanted.windows,
    files,
  };
  return {
    known,
    installation: { ...service, agents: { ...known?.agents, [id]: profile } },
    writes: redo.listWrites(),
    undone: redo.undone,
    notes: [...notes, ...wanted.notes],
  };
}
