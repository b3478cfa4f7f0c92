import type { Command } from "commander";
import { readConfigFile } from "../../base/config/config-file.ts";
import { setSetting } from "../../base/config/edit-settings.ts";
import { defaultConfigPath } from "../../base/config/home.ts";
import { notFound } from "../../base/errors.ts";
import { sha256 } from "../../core/transcript/hash.ts";
import { newToken } from "../../serve/proxy/access.ts";
import { jsonOption, tenantName } from "../options.ts";
import { print, printJson, tell } from "../output.ts";

const tenants = () => Object.keys(readConfigFile(defaultConfigPath(), ["tenants"]).config.tenants);

export function addToken(program: Command): void {
  const token = program.command("token").description("manage the tokens that open a shared proxy, one for each tenant");
  token
    .command("add")
    .description("print a new token for a tenant; it replaces any that the tenant had")
    .argument("<tenant>", "a name", tenantName)
    .option("--may-sign", "let it have its requests signed with this proxy's AWS credentials")
    .action(async (tenant, { maySign }) => {
      const [secret, file] = [newToken(), defaultConfigPath()];
      // `may_sign` is written either way, or a new token would inherit the old one's.
      await setSetting({
        file,
        key: `tenants.${tenant}`,
        value: JSON.stringify({ token_sha256: sha256(secret), may_sign: Boolean(maySign) }),
      });
      // This throws if any entry under `tenants` is invalid. A proxy would then not load the new token either, so the
      // user gets the error in place of a token that does not work.
      tenants();
      print(secret);
      tell(`this token is shown only once; ${file} holds its hash`);
    });
  token
    .command("list")
    .description("print the tenants that have a token")
    .addOption(jsonOption())
    .action(({ json }) =>
      json
        ? printJson(tenants())
        : print(tenants().join("\n") || 'There is none. "leantail token add NAME" makes one.'),
    );
  token
    .command("remove")
    .description("end a tenant's token; its sessions stay")
    .argument("<tenant>", "a name", tenantName)
    .action(async (tenant) => {
      if (!tenants().includes(tenant)) throw notFound(`${tenant} has no token`);
      await setSetting({ file: defaultConfigPath(), key: `tenants.${tenant}` });
      print(`Removed the token of ${tenant}. To delete its sessions: leantail forget --all --tenant ${tenant}`);
    });
}
