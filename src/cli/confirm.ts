import { createInterface } from "node:readline";

/** Asks a question, and takes anything but a yes for a no. Undefined where there is nobody to answer. */
export async function confirm(
  question: string,
  output: NodeJS.WriteStream = process.stdout,
): Promise<boolean | undefined> {
  const lines = createInterface({ input: process.stdin, output, prompt: `${question} [y/N] ` });
  lines.prompt();
  const { value: answer } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!process.stdin.isTTY) output.write("\n");
  return answer === undefined ? undefined : /^y(es)?$/i.test(answer.trim());
}
