import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { defaultConfigPath, home } from "../../base/config/home.ts";
import type { Config } from "../../base/config/schema.ts";
import { errorMessage } from "../../base/errors.ts";
import { formatCount, plural } from "../../base/text.ts";
import { isFile, storesAt } from "../../store/open-store.ts";
import type { Finding } from "./finding.ts";

const subject = "store";

export async function checkStore(location: string, { retention }: Config): Promise<Finding[]> {
  if (isFile(location) && !existsSync(location)) return [checkFolder(location), ...checkPrivacy(location)];
  const stores = storesAt(location);
  try {
    await stores.verify();
    const [megabytes, sessions] = [(await stores.size()) / 2 ** 20, await stores.of().sessions()];
    const kept = retention.days ? `for ${plural(retention.days, "day")}` : "for ever";
    const cap = retention.max_mb ? `, within ${formatCount(retention.max_mb)} MB` : "";
    const detail = `${stores.name}: ${plural(sessions.length, "session")}, ${formatCount(Math.ceil(megabytes))} MB; kept ${kept}${cap}`;
    const oversize = retention.max_mb > 0 && megabytes > retention.max_mb;
    const size: Finding = {
      subject,
      status: "warning",
      detail,
      fix: '"leantail forget --expired" frees all but the last day; past that, forget sessions by name or raise retention.max_mb',
    };
    const learnt = (await stores.of().points()).map(
      ({ agent, model, tokens }): Finding => ({
        subject: agent,
        status: "ok",
        detail: `it compacted by itself at ${formatCount(tokens)} tokens on ${model}, so cuts come before that; "leantail forget --learnt" resets this`,
      }),
    );
    return [oversize ? size : { subject, status: "ok", detail }, ...learnt, ...checkPrivacy(location)];
  } catch (error) {
    // The store's error messages end with a suggested fix in parentheses, which is split off here.
    const [, detail = errorMessage(error), fix] = /^(.*) \(([^()]+)\)$/.exec(errorMessage(error)) ?? [];
    return [{ subject, status: "fault", detail, fix }];
  } finally {
    await stores.close();
  }
}

function checkFolder(file: string): Finding {
  let folder = dirname(resolve(file));
  while (!existsSync(folder)) folder = dirname(folder);
  try {
    accessSync(join(folder, "/"), constants.W_OK);
    return { subject, status: "ok", detail: `${file} will be made on first use` };
  } catch {
    return {
      subject,
      status: "fault",
      detail: `${folder} is not a folder that you can write to`,
      fix: "set LEANTAIL_HOME to a folder of your own",
    };
  }
}

function checkPrivacy(location: string): Finding[] {
  // Windows has no Unix permission bits to check.
  if (process.platform === "win32") return [];
  return [home(), defaultConfigPath(), ...(isFile(location) ? [location] : [])]
    .filter((path) => existsSync(path) && statSync(path).mode & 0o077)
    .map((path) => ({
      subject: "privacy",
      status: "warning",
      detail: `${path} is open to other users`,
      fix: `chmod go-rwx '${path.replaceAll("'", "'\\''")}'`,
    }));
}
