import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import fc from "fast-check";
import { parse as parseToml } from "smol-toml";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse as parseYaml } from "yaml";
import { AGENTS, INSTALLABLE } from "../../src/agents/index.ts";
import { carryOut } from "../../src/agents/install/carry-out.ts";
import { planInstall } from "../../src/agents/install/plan-install.ts";
import { planUninstall } from "../../src/agents/install/plan-uninstall.ts";
import { findProfile } from "../../src/agents/install/profiles.ts";
import { renew } from "../../src/agents/install/renew.ts";
import { isOutdated, readInstallation } from "../../src/agents/service/installation.ts";
import { parseJson5 } from "../../src/base/json5.ts";
import { put } from "../support/installed.ts";
import { amount, SEED } from "../support/rig.ts";
import { scratchFolder } from "../support/scratch-home.ts";

// The files are real. So that there can be thousands of steps, they run in this process, and a fault is planted in `fs`.
// faults.test.ts has real processes, with a real kill and a real limit.

/** What a profile starts with, by the path from its recipe's own. Any other agent starts with no file at all. */
const OWN_SETTINGS = {
  claude: (url) => ["settings.json", `\ufeff// Mine.\r\n{\r\n\t"env": { "ANTHROPIC_BASE_URL": "${url}" }\r\n}`],
  codex: (url) => ["config.toml", `# Mine.\nopenai_base_url = '${url}' # the gateway\n`],
  copilot: (baseUrl) => ["providers.json", JSON.stringify({ providers: [{ name: "p", baseUrl }] }, null, 4)],
  openclaw: (url) => ["", `{models: {providers: {p: {baseUrl: '${url}', models: [{id: 'm', contextWindow: 9000}]}}}}`],
  hermes: () => ["config.yaml", "# Mine.\ncontext:\n  engine: compressor\n"],
};

/** How each kind of file is read, and how a user adds a key to it. */
const KINDS = {
  json: {
    parse: (text) => parseJson5(text || "{}"),
    add: (text, key) => JSON.stringify({ ...KINDS.json.parse(text), [key]: { on: true } }, null, 2),
  },
  toml: { parse: (text) => structuredClone(parseToml(text)), add: (text, key) => `${text}\n[${key}]\non = true\n` },
  yaml: { parse: (text) => parseYaml(text) ?? {}, add: (text, key) => `${text}\n${key}: { on: true }\n` },
};

const CHANGING = ["writeFileSync", "appendFileSync", "truncateSync", "mkdirSync", "rmSync", "rmdirSync"];
const PLANTED = "a planted fault";

/** After some calls, a kill lets nothing more be changed, and a full disk cuts each write short. */
async function under(fault, work) {
  const real = { ...fs };
  let left = fault?.after;
  for (const name of !fault ? [] : fault.kind === "kill" ? CHANGING : CHANGING.slice(0, 2))
    fs[name] = (file, data, ...rest) => {
      if (left-- > 0) return real[name](file, data, ...rest);
      if (left === -1 && name === "writeFileSync" && !rest[0]?.flag) real[name](file, data.slice(0, data.length / 2));
      throw new Error(PLANTED);
    };
  syncBuiltinESMExports();
  try {
    await work();
    return !(left < 0);
  } catch (error) {
    if (!error.message.includes(PLANTED)) throw error;
    return false;
  } finally {
    for (const name of CHANGING) fs[name] = real[name];
    syncBuiltinESMExports();
  }
}

const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "");
const isLink = (file) => Boolean(fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink());

function upgradeNode(home, version) {
  if (process.execPath.startsWith(home)) fs.rmSync(process.execPath);
  put(home, `nodes/${version}`, "");
  process.execPath = join(home, `nodes/${version}`);
}

async function makeProfile(agent, home, number) {
  const { recipe } = AGENTS[agent];
  const named = number && { [recipe.variables[0]]: join(home, "second") };
  const where = { home, env: { PATH: home, LEANTAIL_SYSTEM_ROOT: home, ...named } };
  const gateway = `http://127.0.0.1:9/gateway${number}/v1`;
  const [name, text] = OWN_SETTINGS[agent]?.(gateway) ?? [];
  if (text) put(recipe.profile(where), name, text, { mode: 0o640 });
  const install = () => planInstall({ agent, ...where });
  const changes = (await install()).installation.agents[agent].files;
  const settings = changes.flatMap(({ file, ...change }) => {
    const kind = Object.entries(KINDS).find(([key]) => key in change)?.[1];
    const mode = fs.statSync(file, { throwIfNoEntry: false })?.mode;
    return kind ? { file, kind, mode, bytes: read(file), own: kind.parse(read(file)) } : [];
  });
  return {
    install,
    uninstall: () => planUninstall(readInstallation(), agent, where),
    id: () => findProfile(readInstallation(), agent, where),
    gateway: text?.includes(gateway) && gateway,
    settings,
    plugins: changes.filter((change) => "content" in change).map(({ file }) => file),
  };
}

const carry = async (plan) => carryOut(await plan(), plan);
const isConnected = ({ settings, plugins }) =>
  settings.length ? read(settings[0].file).match(/leantail|\/installed\//) !== null : plugins.some(fs.existsSync);

const STEPS = {
  async install({ profile, fault }) {
    if (!(await under(fault, () => carry(profile.install)))) return;
    expect([isConnected(profile), (await profile.install()).writes]).toEqual([true, []]);
  },
  async uninstall({ profile, fault }) {
    if (profile.id() && (await under(fault, () => carry(profile.uninstall)))) expect(isConnected(profile)).toBe(false);
  },
  async upgrade({ home, profiles, fault, turn }) {
    const connected = profiles.map(isConnected);
    upgradeNode(home, turn);
    let faults;
    const isDone = await under(fault, async () => (faults = await renew()));
    expect(profiles.map(isConnected)).toEqual(connected);
    if (!isDone || !readInstallation()) return;
    expect([faults, isOutdated(readInstallation())]).toEqual([[], false]);
    for (const { settings, plugins } of profiles)
      for (const file of [...settings.map(({ file }) => file), ...plugins])
        for (const [node] of read(file).matchAll(/nodes\/\w+/g)) expect(node).toBe(`nodes/${turn}`);
  },
  edit({ setting, turn }) {
    if (!setting) return;
    put(setting.file, "", setting.kind.add(read(setting.file), `key${turn}`));
    setting.own[`key${turn}`] = { on: true };
    Object.assign(setting, { bytes: undefined, mode: fs.statSync(setting.file).mode });
  },
  link({ home, setting, turn }) {
    if (!setting || !fs.existsSync(setting.file) || setting.isLink) return;
    fs.renameSync(setting.file, join(home, `dotfile${turn}`));
    fs.symlinkSync(join(home, `dotfile${turn}`), setting.file);
    Object.assign(setting, { isLink: true, bytes: setting.bytes || undefined });
  },
  "delete the home": () => fs.rmSync(process.env.LEANTAIL_HOME, { recursive: true, force: true }),
};

function expectWholeAndWorking(profile) {
  for (const { file, kind, own, mode, ...setting } of profile.settings) {
    const added = Object.entries(own).filter(([key]) => key.startsWith("key"));
    const now = kind.parse(read(file));
    expect(now).toMatchObject(Object.fromEntries(added));
    expect(Object.keys(now)).toEqual(expect.arrayContaining(Object.keys(own)));
    expect([isLink(file), mode && fs.statSync(file).mode]).toEqual([Boolean(setting.isLink), mode]);
  }
  if (!isConnected(profile)) return;
  expect([profile.id(), profile.plugins.filter((file) => !fs.existsSync(file))]).toEqual([expect.any(String), []]);
  if (!profile.gateway) return;
  const upstream = Buffer.from(profile.gateway).toString("base64url");
  const url = `:${readInstallation().port}/installed/${profile.id()}-\\w+/via/\\w+-${upstream}"`;
  expect(read(profile.settings[0].file)).toMatch(new RegExp(url));
}

const step = fc.record({
  does: fc.constantFrom("install", "install", "uninstall", "upgrade", ...Object.keys(STEPS)),
  profile: fc.nat(1),
  file: fc.nat(1),
  fault: fc.option(
    fc.oneof(
      fc.record({ kind: fc.constant("kill"), after: fc.nat(16) }),
      fc.record({ kind: fc.constant("full disk"), after: fc.nat(7) }),
    ),
    { freq: 2, nil: undefined },
  ),
});

test.each(INSTALLABLE)("two profiles of %s stay whole through any sequence, and end with nothing of ours", (agent) => {
  const { execPath } = process;
  onTestFinished(() => {
    process.execPath = execPath;
    vi.unstubAllEnvs();
  });
  const scratch = scratchFolder();
  const play = async (steps) => {
    const home = fs.mkdtempSync(join(scratch, "user-"));
    vi.stubEnv("HOME", home).stubEnv("LEANTAIL_HOME", join(home, ".leantail")).stubEnv("LEANTAIL_SYSTEM_ROOT", home);
    upgradeNode(home, "first");
    const profiles = [await makeProfile(agent, home, 0), await makeProfile(agent, home, 1)];
    for (const [turn, { does, fault, ...chosen }] of steps.entries()) {
      const [profile, other] = chosen.profile ? profiles.toReversed() : profiles;
      const textsOfOther = () => other.settings.map(({ file }) => read(file));
      const before = textsOfOther();
      await STEPS[does]({ home, profiles, profile, setting: profile.settings.at(-chosen.file), fault, turn });
      if (does !== "upgrade") expect(textsOfOther()).toEqual(before);
      profiles.forEach(expectWholeAndWorking);
    }

    if (readInstallation()) await carry(() => planUninstall(readInstallation(), undefined, { env: {}, home }));
    for (const { file, kind, own, bytes } of profiles.flatMap(({ settings }) => settings)) {
      expect(kind.parse(read(file))).toEqual(own);
      if (bytes !== undefined) expect(read(file)).toBe(bytes);
    }
    const left = fs.readdirSync(home, { recursive: true }).filter((name) => !name.startsWith(".leantail"));
    expect(left.filter((name) => /leantail|\.lock$/.test(name))).toEqual([]);
    expect(profiles.flatMap(({ plugins }) => plugins).filter(fs.existsSync)).toEqual([]);
  };
  const runs = { seed: SEED, numRuns: amount(8, 80), endOnFailure: true };
  return fc.assert(fc.asyncProperty(fc.array(fc.noBias(step), { minLength: 12, maxLength: 16 }), play), runs);
});
