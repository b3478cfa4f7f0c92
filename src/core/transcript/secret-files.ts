import { MASK } from "../../base/redact.ts";
import { readActivity, readScript } from "./activity.ts";
import { commandsIn, effectOfCommand } from "./shell.ts";
import type { Original } from "./transcript.ts";

const SECRET_FILE = /(?:^|[/\\])(?:\.env[^/\\]*|id_(?:rsa|dsa|ecdsa|ed25519))$|\.(?:pem|key)$/;
const MAY_NAME_ONE = /\.env|id_[rde]|\.pem|\.key/;
/** A sample is written to be shared. */
const SAMPLE = /\.(?:example|sample|template|dist)$/;
/** Any value but a switch or a small number. In a call's JSON a line ends with an escape. */
const VALUE = /(?<=[A-Z\d]=|(?:^|\d[\t→])[\w.]{1,80} ?= ?)(?!(?:true|false|\d{1,5})\r?$| )(?:(?!\\n).)+/gm;
const LINE_OF_A_KEY = /(?<=^|[\t→])[A-Za-z0-9+/]{20,}={0,2}$/gm;

export const isSecretFile = (path: string): boolean => SECRET_FILE.test(path);

/** Whether a call's command or path names such a file. */
export const namesSecretFile = (target = ""): boolean => target.split(/[\s"';|&<>()]+/).some(isSecretFile);

export const withoutValues = (text: string): string => text.replace(LINE_OF_A_KEY, MASK).replace(VALUE, MASK);

function isFromSecretFile({ part, call }: Original): boolean {
  if (!call) return false;
  const { command, target } = readActivity(call);
  const holdsSecrets = (path: unknown) => typeof path === "string" && isSecretFile(path) && !SAMPLE.test(path);
  if (!command) return holdsSecrets(target) || holdsSecrets(call.part.input.path);
  if (part.kind !== "result" || !MAY_NAME_ONE.test(command)) return false;
  return commandsIn(readScript(call)).some((one) => effectOfCommand(one) === "looks" && one.words.some(holdsSecrets));
}

/** Masks the values in an original's text if that came from a `.env` or key file, where any value may be a secret. */
export const withoutFileSecrets = (text: string, original: Original): string =>
  isFromSecretFile(original) ? withoutValues(text) : text;
