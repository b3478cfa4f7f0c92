import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { resolve } from "node:path";
import jsonc from "jsonc-parser";
import { defaultStore } from "../../base/config/home.ts";
import { refuse } from "../../base/errors.ts";
import { asObject } from "../../base/json.ts";
import { isFile } from "../../store/open-store.ts";
import type { Invocation } from "../agent.ts";
import { programsFolder } from "../hooks/hook-command.ts";
import { AGENTS, type Installable } from "../index.ts";
import { type Installation, readInstallation, writeInstallation } from "../service/installation.ts";
import {
  applyChange,
  type Change,
  checkWritable,
  holds,
  inFile,
  readText,
  removeEmptyFolders,
  type Text,
  undoChange,
  writeText,
} from "./file-changes.ts";
import { planRoutes } from "./plan-routes.ts";
import { tryParseToml } from "./toml-edits.ts";

/** What an install or an uninstall will do. Nothing is written until it is carried out. */
export interface Plan {
  installation: Installation<Change>;
  writes: { file: string; before: Text; after: Text }[];
  /** The changes that are taken back. */
  undone: Change[];
  notes: string[];
}

export interface InstallOptions extends Pick<Invocation, "env" | "home"> {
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

export async function planInstall({ agent, upstream, port, env, home }: InstallOptions): Promise<Plan> {
  const { recipe } = AGENTS[agent];
  if (upstream && !recipe.fixesBaseUrl)
    throw refuse(`${agent} takes no --upstream; set the base URL in its own settings, and leantail follows that`);
  const known = readInstallation<Change>();
  const earlier = known?.agents[agent];
  const service = {
    port: await choosePort(known, port),
    secret: known?.secret ?? randomBytes(32).toString("hex"),
    node: process.execPath,
    programs: programsFolder(),
    store: isFile(defaultStore()) ? resolve(defaultStore()) : undefined,
  };
  const undone = earlier?.files ?? [];
  const read = (file: string) =>
    inFile(file, () => undone.filter((change) => change.file === file).reduce(undoChange, readText(file)));
  const { routes, notes, ...urls } = planRoutes({ agent, service, earlier, upstream });
  const wanted = recipe.plan({
    env,
    home,
    read,
    readSettings: (file) =>
      asObject((file.endsWith(".toml") ? tryParseToml : jsonc.parse)(read(file)?.trimStart() ?? "")),
    ...urls,
  });

  const texts = new Map(undone.map(({ file }) => [file, read(file)]));
  const files = wanted.files.map((one) =>
    inFile(one.file, () => {
      const [now, before] = [readText(one.file), undone.find(({ file }) => file === one.file)];
      // The user may have moved or formatted what is there, which is no reason to write it again.
      const inPlace = before && holds(now, one) && holds(now, before);
      const made = inPlace ? { text: now, change: before } : applyChange(read(one.file), one);
      texts.set(one.file, made.text);
      return { ...made.change, folder: before?.folder ?? made.change.folder };
    }),
  );
  const variables = Object.fromEntries(recipe.variables.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
  return {
    installation: {
      ...service,
      agents: { ...known?.agents, [agent]: { env: variables, ...routes, windows: wanted.windows, files } },
    },
    writes: listWrites(texts),
    undone,
    notes: [...notes, ...wanted.notes],
  };
}

export function planUninstall(installation: Installation<Change>, agents: string[]): Plan {
  const undone = agents.flatMap((agent) => installation.agents[agent]?.files ?? []);
  const texts = new Map(
    undone.map((change) => [change.file, inFile(change.file, () => undoChange(readText(change.file), change))]),
  );
  const namesUs = (text = "") =>
    text.includes(installation.programs) || text.includes(`:${installation.port}/installed/`);
  const others = Object.entries(installation.agents).filter(([agent]) => !agents.includes(agent));
  return {
    installation: { ...installation, agents: Object.fromEntries(others) },
    writes: listWrites(texts),
    undone,
    notes: [...texts].flatMap(([file, text]) =>
      namesUs(text)
        ? `${file} still names leantail, in something that you changed or added. Take that out by hand.`
        : [],
    ),
  };
}

function listWrites(texts: Map<string, Text>): Plan["writes"] {
  const writes = Array.from(texts, ([file, after]) => ({ file, before: readText(file), after }));
  const changed = writes.filter(({ before, after }) => before !== after);
  for (const { file } of changed) inFile(file, () => checkWritable(file));
  return changed;
}

/** Writes the files. `install.json` goes first on install and last on uninstall, so that a failure half way can be undone. */
export function carryOut({ installation, writes, undone }: Plan, { installing }: { installing: boolean }): void {
  const changed = writes.find(({ file, before }) => readText(file) !== before);
  if (changed) throw refuse(`${changed.file} has changed meanwhile, so nothing was written; run this again`);
  if (installing) writeInstallation(installation);
  for (const { file, after } of writes) writeText(file, after);
  removeEmptyFolders(undone);
  if (!installing) writeInstallation(installation);
}
