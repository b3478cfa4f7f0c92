import { createInterface } from "node:readline";
import { refuse } from "../base/errors.ts";

/** Asks a question, and throws `refusal` for anything but a yes. */
export async function requireYes(options: {
  question: string;
  refusal: string;
  output?: NodeJS.WriteStream;
}): Promise<void> {
  const { question, refusal, output = process.stdout } = options;
  const lines = createInterface({ input: process.stdin, output, prompt: `${question} [y/N] ` });
  lines.prompt();
  const { value: answer } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!process.stdin.isTTY) output.write("\n");
  if (/^y(es)?$/i.test(answer?.trim() ?? "")) return;
  const hint = answer === undefined ? "; add --yes to agree without being asked" : "";
  throw refuse(refusal + hint);
}
